# Prints the Rust target and flags for the variables given with -D, as a project would set them.
cmake_minimum_required(VERSION 3.19)
include("${CMAKE_CURRENT_LIST_DIR}/../c_flags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../processor.cmake")
salient_detect_processor(cpu float_abi "${COMPILE_OPTIONS}")
salient_select_target(rust "${cpu}" "${float_abi}" "")
execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "${rust_TARGET} ${rust_FLAGS}")
