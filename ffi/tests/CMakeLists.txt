# Takes salient as a user's project would. The test points FetchContent at this checkout.
cmake_minimum_required(VERSION 3.19)
project(api LANGUAGES C)

include(FetchContent)
FetchContent_Declare(salient GIT_REPOSITORY "${PROJECT_SOURCE_DIR}/../..")
FetchContent_MakeAvailable(salient)

foreach(program api detector features refinement tracker manual)
  add_executable(${program} ${program}.c)
  target_compile_options(${program} PRIVATE -std=c99 -Wall -Wextra -Werror)
  target_link_libraries(${program} PRIVATE salient::salient)
endforeach()

# The manual's code, which the test extracts.
target_sources(manual PRIVATE ${MANUAL_DIRECTORY}/guide.c ${MANUAL_DIRECTORY}/steps.c
  ${MANUAL_DIRECTORY}/recipes.c)
target_compile_options(manual PRIVATE -pedantic)
