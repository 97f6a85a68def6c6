# The C library, as the target salient::salient, for add_subdirectory and FetchContent.
# In an ESP-IDF project's components/ directory, it is a component.
cmake_minimum_required(VERSION 3.19...4.1)
if(ESP_PLATFORM AND COMPONENT_DIR STREQUAL CMAKE_CURRENT_LIST_DIR)
  include("${CMAKE_CURRENT_LIST_DIR}/packaging/esp-idf/component.cmake")
else()
  project(salient LANGUAGES C)
  include(ffi/library.cmake)
endif()
