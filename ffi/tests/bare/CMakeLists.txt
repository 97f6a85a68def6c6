# A program with no C library for QEMU, built with Clang and LLVM's tools. The test sets the flags.
cmake_minimum_required(VERSION 3.19)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER clang)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(bare LANGUAGES C)
add_subdirectory(../../.. salient)

set(CMAKE_C_LINK_EXECUTABLE "ld.lld <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
add_executable(bare main.c)
target_compile_options(bare PRIVATE -ffreestanding -O2 -Wall -Wextra -Werror
  "-I${PROJECT_SOURCE_DIR}/../../../tests/data/jpeg")
target_link_options(bare PRIVATE --gc-sections --defsym=RAM_START=${RAM_START}
  -T "${PROJECT_SOURCE_DIR}/../../../firmware-example/memory/virt.x")
target_link_libraries(bare PRIVATE salient::salient)
