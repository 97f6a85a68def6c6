cmake_minimum_required(VERSION 3.22)
# A project that has salient in its components/ directory needs no such line.
get_filename_component(EXTRA_COMPONENT_DIRS "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
idf_build_set_property(MINIMAL_BUILD ON)
project(salient_example)
