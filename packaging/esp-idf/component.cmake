# The ESP-IDF component. The root's CMakeLists.txt includes this when the root is a component.
idf_component_register(INCLUDE_DIRS "${COMPONENT_DIR}/ffi/include" KCONFIG "${CMAKE_CURRENT_LIST_DIR}/Kconfig")
set(SALIENT_WEIGHTS "${CONFIG_SALIENT_WEIGHTS}")
set(SALIENT_PREBUILT "${CONFIG_SALIENT_PREBUILT}")
include("${CMAKE_CURRENT_LIST_DIR}/../../ffi/library.cmake")
target_link_libraries(${COMPONENT_LIB} INTERFACE salient::salient)
