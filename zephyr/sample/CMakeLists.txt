cmake_minimum_required(VERSION 3.20)
# An application whose west manifest lists salient needs no such line.
list(APPEND EXTRA_ZEPHYR_MODULES "${CMAKE_CURRENT_LIST_DIR}/../..")
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(salient_sample)
target_sources(app PRIVATE ../../packaging/sample.c)
