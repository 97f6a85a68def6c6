# Builds the release bundle and the Arduino library, which need no Rust to use:
#
#   cmake -P packaging/bundle.cmake
#
# OUTPUT_DIRECTORY  receives salient-VERSION.zip, salient-arduino-VERSION.zip and SHA256SUMS.
#                   By default target/bundle
# PROCESSORS        a list of CPU:FLOAT_ABI, as for ffi/archive.cmake. By default all those below.
#                   The Xtensa chips need the rustup toolchain `esp`, from Espressif's espup
cmake_minimum_required(VERSION 3.20)
get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
include("${root}/ffi/processor.cmake")

if(NOT DEFINED PROCESSORS)
  set(PROCESSORS
    cortex-m0:soft cortex-m3:soft cortex-m4:soft cortex-m4:hard
    cortex-m33:hard cortex-m33+nodsp:soft cortex-m33+nodsp:hard cortex-m55:soft cortex-m55:hard
    rv32imc:ilp32 rv32imac:ilp32 rv32imafc:ilp32f aarch64:soft esp32:soft esp32s2:soft esp32s3:soft)
endif()
if(NOT DEFINED OUTPUT_DIRECTORY)
  set(OUTPUT_DIRECTORY "${root}/target/bundle")
endif()
get_filename_component(OUTPUT_DIRECTORY "${OUTPUT_DIRECTORY}" ABSOLUTE)

# Arduino searches src/{build.mcu}/{fpu}-{float ABI}, and then src/{build.mcu}.
set(arduino_directories
  esp32 esp32s2 esp32s3 esp32c3 esp32c5 esp32c6 esp32h2 esp32p4 rv32imac cortex-m0plus cortex-m3
  cortex-m4 cortex-m4/fpv4-sp-d16-hard cortex-m7 cortex-m7/fpv4-sp-d16-hard cortex-m7/fpv5-d16-hard
  cortex-m33 cortex-m33/fpv4-sp-d16-hard cortex-m33/fpv5-sp-d16-hard imxrt1062/fpv5-d16-hard)

macro(run_command)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

# The tracked sources, so that CMake can build what the bundle has no archive for.
function(copy_sources destination)
  run_command(git ls-files WORKING_DIRECTORY "${root}" OUTPUT_VARIABLE paths)
  string(REGEX MATCHALL "[^\n]+" paths "${paths}")
  foreach(path IN LISTS paths)
    get_filename_component(directory "${destination}/${path}" DIRECTORY)
    file(COPY "${root}/${path}" DESTINATION "${directory}")
  endforeach()
endfunction()

function(build_archive bundle cpu float_abi)
  salient_select_target(rust ${cpu} ${float_abi} "")
  message(STATUS "Building ${rust_VARIANT}")
  set(environment "")
  if(rust_TARGET MATCHES "^xtensa-")
    set(environment SALIENT_TOOLCHAIN=esp)
  elseif(rust_TARGET MATCHES "^aarch64-")
    set(rust_TOOLS llvm-)
  endif()
  run_command("${CMAKE_COMMAND}" -E env ${environment} "${CMAKE_COMMAND}" -DCPU=${cpu}
    -DFLOAT_ABI=${float_abi} -DTOOLS=${rust_TOOLS} "-DOUTPUT=${bundle}/lib/${rust_VARIANT}/libsalient.a"
    -P "${root}/ffi/archive.cmake")
endfunction()

# Runs the self-test's frames through the host's build, and defines the result in the header.
function(write_self_test_checksum bundle work)
  run_command(cargo rustc --quiet --locked -p salient-ffi --crate-type staticlib
    --target-dir "${root}/target" WORKING_DIRECTORY "${root}")
  run_command(cc -std=c99 "-I${root}/ffi/include" "${root}/packaging/print_checksum.c"
    "${root}/target/debug/libsalient_ffi.a" -lpthread -ldl -lm -o "${work}/print_checksum")
  run_command("${work}/print_checksum" OUTPUT_VARIABLE checksum)
  set(header "${bundle}/ffi/include/salient_self_test.h")
  file(READ "${header}" text)
  file(WRITE "${header}" "#define SALIENT_SELF_TEST_CHECKSUM ${checksum}\n${text}")
endfunction()

# The licence texts of the crates that an archive links, and the terms of the rest.
function(copy_dependency_licenses destination)
  run_command(cargo tree --locked -p salient-ffi --target thumbv7em-none-eabi --edges normal,no-proc-macro
    --prefix none --format "{p}" WORKING_DIRECTORY "${root}" OUTPUT_VARIABLE tree)
  string(REGEX MATCHALL "[a-z0-9_-]+ v[0-9][^ \n]*" crates "${tree}")
  list(FILTER crates EXCLUDE REGEX "^salient")
  list(TRANSFORM crates REPLACE " v" "-")
  set(cargo_home "$ENV{HOME}/.cargo")
  if(DEFINED ENV{CARGO_HOME})
    set(cargo_home "$ENV{CARGO_HOME}")
  endif()
  foreach(crate IN LISTS crates)
    file(GLOB licenses "${cargo_home}/registry/src/*/${crate}/LICENSE*")
    if(NOT licenses)
      message(FATAL_ERROR "The crate ${crate} has no LICENSE file under ${cargo_home}/registry/src")
    endif()
    file(COPY ${licenses} DESTINATION "${destination}/${crate}")
  endforeach()
  file(COPY "${root}/packaging/NOTICE.md" DESTINATION "${destination}")
  configure_file("${root}/core/weights/README.md" "${destination}/weights.md" COPYONLY)
endfunction()

function(assemble_arduino_library library bundle)
  file(COPY "${root}/packaging/arduino/" "${bundle}/licenses" "${root}/LICENSE-APACHE" "${root}/LICENSE-MIT"
    DESTINATION "${library}")
  foreach(manifest library.properties library.json)
    configure_file("${root}/packaging/arduino/${manifest}" "${library}/${manifest}" @ONLY)
  endforeach()
  file(COPY "${bundle}/ffi/include/" DESTINATION "${library}/src")
  foreach(directory IN LISTS arduino_directories)
    string(REGEX REPLACE "/.*" "" cpu "${directory}")
    string(REPLACE imxrt1062 cortex-m7 cpu "${cpu}")
    string(REGEX MATCH "hard$" float_abi "${directory}")
    salient_select_target(rust ${cpu} "${float_abi}" "")
    if(EXISTS "${bundle}/lib/${rust_VARIANT}")
      file(COPY "${bundle}/lib/${rust_VARIANT}/" DESTINATION "${library}/src/${directory}")
    endif()
  endforeach()
endfunction()

# Writes `directory`/SHA256SUMS, in sha256sum's format, for the files that match `pattern`.
function(write_checksums directory pattern)
  file(GLOB paths RELATIVE "${directory}" "${directory}/${pattern}")
  run_command("${CMAKE_COMMAND}" -E sha256sum ${paths}
    WORKING_DIRECTORY "${directory}" OUTPUT_FILE "${directory}/SHA256SUMS")
endfunction()

function(create_zip name parent_directory)
  run_command("${CMAKE_COMMAND}" -E tar cf "${OUTPUT_DIRECTORY}/${name}-${VERSION}.zip" --format=zip salient
    WORKING_DIRECTORY "${parent_directory}")
endfunction()

file(STRINGS "${root}/Cargo.toml" version_line REGEX "^version = ")
string(REGEX REPLACE ".*\"(.*)\"" "\\1" VERSION "${version_line}")
set(work "${root}/target/bundle-work")
set(bundle "${work}/cmake/salient")
file(REMOVE_RECURSE "${work}")
file(MAKE_DIRECTORY "${OUTPUT_DIRECTORY}")

copy_sources("${bundle}")
foreach(processor IN LISTS PROCESSORS)
  if(NOT processor MATCHES "^([^:]+):([^:]+)$")
    message(FATAL_ERROR "PROCESSORS has '${processor}': each entry must be CPU:FLOAT_ABI")
  endif()
  build_archive("${bundle}" ${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
endforeach()
write_self_test_checksum("${bundle}" "${work}")
copy_dependency_licenses("${bundle}/licenses")
write_checksums("${bundle}" "lib/*/libsalient.a")
assemble_arduino_library("${work}/arduino/salient" "${bundle}")

create_zip(salient "${work}/cmake")
create_zip(salient-arduino "${work}/arduino")
write_checksums("${OUTPUT_DIRECTORY}" "salient-*${VERSION}.zip")
