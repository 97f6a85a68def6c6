# Defines the target salient::salient, from a release bundle's archive or from source.
include("${CMAKE_CURRENT_LIST_DIR}/c_flags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/processor.cmake")

# Each defaults to its own value, so that creating the cache entry keeps a caller's plain `set`.
set(SALIENT_CPU "${SALIENT_CPU}" CACHE STRING
    "-mcpu, -march, an ESP32 chip, or host. By default from the C flags")
set(SALIENT_FLOAT_ABI "${SALIENT_FLOAT_ABI}" CACHE STRING
    "-mfloat-abi, or RISC-V's -mabi. By default from the C flags")
set(SALIENT_RUST_TARGET "${SALIENT_RUST_TARGET}" CACHE STRING
    "Any Rust target. Overrides SALIENT_CPU and SALIENT_FLOAT_ABI")
set(SALIENT_RUST_FLAGS "${SALIENT_RUST_FLAGS}" CACHE STRING "Additional flags for rustc")
option(SALIENT_WEIGHTS "Include the fused method's built-in weights" ON)
option(SALIENT_PREBUILT "Use the release bundle's archive, if it has one for the processor" ON)

# Adds the target salient_archive, which builds `archive` with ffi/archive.cmake.
function(salient_add_archive_target archive root cpu float_abi)
  # The linker from objcopy's toolchain. CMAKE_LINKER is often the compiler driver.
  if(CMAKE_OBJCOPY MATCHES "llvm-objcopy")
    string(REPLACE "llvm-objcopy" "ld.lld" linker "${CMAKE_OBJCOPY}")
  else()
    string(REGEX REPLACE "objcopy(\\.exe)?$" "ld" linker "${CMAKE_OBJCOPY}")
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${root}/core/src/*" "${root}/core/build/*"
    "${root}/core/weights/*" "${root}/ffi/src/*")
  add_custom_command(
    OUTPUT "${archive}"
    COMMAND "${CMAKE_COMMAND}" -DCPU=${cpu} -DFLOAT_ABI=${float_abi}
            "-DRUST_TARGET=${SALIENT_RUST_TARGET}" "-DRUST_FLAGS=${SALIENT_RUST_FLAGS}"
            -DWEIGHTS=${SALIENT_WEIGHTS} "-DLD=${linker}" "-DOBJCOPY=${CMAKE_OBJCOPY}"
            "-DAR=${CMAKE_AR}" "-DOUTPUT=${archive}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/cargo"
            -P "${root}/ffi/archive.cmake"
    DEPENDS ${sources} "${root}/ffi/archive.cmake" "${root}/ffi/processor.cmake"
            "${root}/ffi/include/salient.h" "${root}/core/build.rs" "${root}/Cargo.lock"
            "${root}/Cargo.toml" "${root}/core/Cargo.toml" "${root}/ffi/Cargo.toml"
    VERBATIM)
  add_custom_target(salient_archive ALL DEPENDS "${archive}")
endfunction()

function(salient_add_library)
  get_filename_component(root "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" DIRECTORY)
  get_directory_property(options COMPILE_OPTIONS)
  salient_detect_processor(cpu float_abi "${options}")
  if(SALIENT_CPU)
    set(cpu "${SALIENT_CPU}")
  endif()
  if(SALIENT_FLOAT_ABI)
    set(float_abi "${SALIENT_FLOAT_ABI}")
  endif()
  if(SALIENT_RUST_TARGET)
  elseif(NOT cpu)
    message(FATAL_ERROR "The C flags name no processor: set SALIENT_CPU or SALIENT_RUST_TARGET")
  elseif(cpu MATCHES "^cortex-a" AND CMAKE_SIZEOF_VOID_P EQUAL 4)
    message(FATAL_ERROR "For ${cpu} in AArch32, set SALIENT_RUST_TARGET")
  endif()
  salient_select_target(rust "${cpu}" "${float_abi}" "${SALIENT_RUST_TARGET}")

  add_library(salient INTERFACE)
  add_library(salient::salient ALIAS salient)
  set(archive "${root}/lib/${rust_VARIANT}/libsalient.a")
  # A bundle's archives are built with the weights and with no additional flags.
  if(SALIENT_PREBUILT AND SALIENT_WEIGHTS AND NOT SALIENT_RUST_FLAGS AND EXISTS "${archive}")
    message(STATUS "salient: using ${archive}")
  else()
    message(STATUS "salient: building ${rust_VARIANT} from source")
    set(archive "${CMAKE_CURRENT_BINARY_DIR}/libsalient.a")
    salient_add_archive_target("${archive}" "${root}" "${cpu}" "${float_abi}")
    add_dependencies(salient salient_archive)
  endif()
  target_include_directories(salient INTERFACE "${root}/ffi/include")
  target_link_libraries(salient INTERFACE "${archive}")
endfunction()

salient_add_library()
