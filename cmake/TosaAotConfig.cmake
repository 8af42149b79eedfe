# What find_package(TosaAot) reads. It gives tosa_aot_add_model(), and the target TosaAot::Headers, which has tosa_aot.h
# and tosa_aot.hpp for a program that loads models at run time.

include("${CMAKE_CURRENT_LIST_DIR}/TosaAot.cmake")

if(NOT TARGET TosaAot::Headers)
  # From the archive, from the source, or from the wheel, where this file is in share/cmake/TosaAot.
  find_path(TOSA_AOT_INCLUDE_DIR tosa_aot.h REQUIRED NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
            PATHS "${CMAKE_CURRENT_LIST_DIR}/.." "${CMAKE_CURRENT_LIST_DIR}/../runtime-cpu"
                  "${CMAKE_CURRENT_LIST_DIR}/../../.."
            PATH_SUFFIXES include)
  add_library(TosaAot::Headers INTERFACE IMPORTED)
  target_include_directories(TosaAot::Headers INTERFACE "${TOSA_AOT_INCLUDE_DIR}")
endif()
