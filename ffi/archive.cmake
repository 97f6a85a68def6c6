# Builds libsalient.a, which exports salient_* and nothing else:
#
#   cmake -DCPU=cortex-m4 -DFLOAT_ABI=hard -DOUTPUT=libsalient.a -P ffi/archive.cmake
#
# CPU          the C compiler's -mcpu or -march, an ESP32 chip, or host for a Linux desktop
# FLOAT_ABI    its -mfloat-abi, or its -mabi for RISC-V
# RUST_TARGET  any Rust target, which overrides CPU and FLOAT_ABI
# RUST_FLAGS   additional flags for rustc
# WEIGHTS      OFF omits the built-in weights
# OUTPUT       the archive's path
# WORK         the directory for intermediate files
# TOOLS        the prefix of ld, objcopy and ar, or llvm- for LLVM's. LD, OBJCOPY and AR override it
#
# The environment variable SALIENT_TOOLCHAIN names the rustup toolchain for a microcontroller.
cmake_minimum_required(VERSION 3.19)
include("${CMAKE_CURRENT_LIST_DIR}/processor.cmake")

macro(set_default name value)
  if(NOT DEFINED ${name})
    set(${name} "${value}")
  endif()
endmacro()

macro(run_command)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
salient_select_target(rust "${CPU}" "${FLOAT_ABI}" "${RUST_TARGET}")
find_program(cargo cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT cargo)
  message(FATAL_ERROR "Building ${rust_VARIANT} from source needs cargo, which is not on the PATH. "
    "Install Rust, or use a release bundle that has lib/${rust_VARIANT}")
endif()
string(STRIP "${rust_FLAGS} ${RUST_FLAGS}" rust_flags)
string(MAKE_C_IDENTIFIER "${rust_TARGET}${rust_flags}" build_name)
set_default(OUTPUT libsalient.a)
set_default(WEIGHTS ON)
set_default(WORK "${root}/target/archive-${build_name}")
set_default(TOOLS "${rust_TOOLS}")
if(TOOLS MATCHES "^(.*)llvm-$")
  set_default(LD "${CMAKE_MATCH_1}ld.lld")
endif()
set_default(LD "${TOOLS}ld")
set_default(OBJCOPY "${TOOLS}objcopy")
set_default(AR "${TOOLS}ar")

if(NOT CPU STREQUAL "host" AND DEFINED ENV{SALIENT_TOOLCHAIN})
  set(ENV{RUSTUP_TOOLCHAIN} "$ENV{SALIENT_TOOLCHAIN}")
elseif(rust_TARGET MATCHES "^xtensa-")
  set(ENV{RUSTUP_TOOLCHAIN} esp)
endif()
if(rust_TARGET MATCHES "^xtensa-")
  # Espressif's toolchain has the source of `core`, and no compiled copy.
  set(ENV{CARGO_UNSTABLE_BUILD_STD} core)
endif()

set(features panic-handler)
if(WEIGHTS)
  string(APPEND features ,weights)
endif()
set(ENV{RUSTFLAGS} "${rust_flags}")
file(MAKE_DIRECTORY "${WORK}")
# Builds that run at once would overwrite each other's intermediate object.
file(LOCK "${WORK}" DIRECTORY)
run_command("${cargo}" rustc --quiet --manifest-path "${root}/ffi/Cargo.toml" --profile archive
    --target ${rust_TARGET} --target-dir "${WORK}" --crate-type staticlib
    --no-default-features --features ${features})
string(REGEX REPLACE "^.*/|\\.json$" "" target_directory "${rust_TARGET}")
set(rust_archive "${WORK}/${target_directory}/archive/libsalient_ffi.a")

# The roots for garbage collection: the header's identifiers that are in the archive's symbol table.
file(READ "${root}/ffi/include/salient.h" header)
string(REGEX MATCHALL "salient_[a-z0-9_]+" identifiers "${header}")
list(REMOVE_DUPLICATES identifiers)
file(STRINGS "${rust_archive}" symbols REGEX "salient_[a-z0-9_]+$")
set(gc_roots "")
foreach(identifier IN LISTS identifiers)
  if(symbols MATCHES "${identifier}(;|$)")
    list(APPEND gc_roots --undefined=${identifier})
  endif()
endforeach()

# lld takes the architecture only from an object that it must load. GNU ld for RISC-V assumes RV64.
if(LD MATCHES "ld\\.lld")
  set(emulation --whole-archive)
elseif(rust_TARGET MATCHES "^riscv32")
  set(emulation -m elf32lriscv)
endif()
# Rust's archive has its own memcpy and runtime. Merged into one object they can be made local,
# so they neither replace the firmware's nor conflict with another Rust library's.
set(object "${WORK}/salient.o")
run_command("${LD}" ${emulation} -r --gc-sections --unique ${gc_roots} "${rust_archive}" -o "${object}")
run_command("${OBJCOPY}" --wildcard --keep-global-symbol=salient_* --strip-debug
    --remove-section=.llvm* "${object}")

get_filename_component(OUTPUT "${OUTPUT}" ABSOLUTE)
get_filename_component(output_directory "${OUTPUT}" DIRECTORY)
file(MAKE_DIRECTORY "${output_directory}")
file(REMOVE "${OUTPUT}")
run_command("${AR}" rcsD "${OUTPUT}" "${object}")
