# Sets TOSA_AOT_EXECUTABLE to the command that came with this file, in the archive or in the wheel, or else to the one
# on PATH. It runs on the build machine, so a toolchain's root is not searched.
find_program(TOSA_AOT_EXECUTABLE tosa-aot NO_CMAKE_FIND_ROOT_PATH NO_DEFAULT_PATH
             PATHS "${CMAKE_CURRENT_LIST_DIR}/../bin")
if(CMAKE_CURRENT_LIST_DIR MATCHES "/share/cmake/TosaAot$")
  find_program(TOSA_AOT_EXECUTABLE tosa-aot NO_CMAKE_FIND_ROOT_PATH NO_DEFAULT_PATH
               PATHS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
endif()
find_program(TOSA_AOT_EXECUTABLE tosa-aot NO_CMAKE_FIND_ROOT_PATH REQUIRED)
