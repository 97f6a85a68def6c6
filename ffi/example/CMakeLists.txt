# cmake -S ffi/example -B build -DFLOAT_ABI=hard && cmake --build build --target run
cmake_minimum_required(VERSION 3.19)

set(CPU cortex-m4 CACHE STRING "GCC's -mcpu")
set(FLOAT_ABI soft CACHE STRING "GCC's -mfloat-abi")
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS "-mcpu=${CPU} -mthumb -mfloat-abi=${FLOAT_ABI} -O2 -std=c99 -Wall -Wextra -Werror")
project(salient_example LANGUAGES C)

add_subdirectory(../.. salient)

add_executable(example main.c camera.c board.c)
add_executable(video video.c camera.c board.c)
foreach(program example video)
  target_link_libraries(${program} PRIVATE salient::salient)
  target_link_options(${program} PRIVATE
    -T "${PROJECT_SOURCE_DIR}/board.ld" -Wl,--gc-sections --specs=nano.specs --specs=rdimon.specs)
  # Where camera.c finds its frame.
  target_compile_options(${program} PRIVATE "-Wa,-I${PROJECT_SOURCE_DIR}/../../samples")
endforeach()

add_custom_target(run USES_TERMINAL
  COMMAND qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none
          -icount shift=0 -semihosting-config enable=on,target=native -kernel $<TARGET_FILE:example>)
