include(${CMAKE_CURRENT_LIST_DIR}/doppio-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/doppio-fused.cmake)
