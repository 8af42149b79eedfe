cmake_minimum_required(VERSION 3.20)
project(digits_example CXX)

include(../../cmake/TosaAot.cmake)

set(DIGITS_CPU native CACHE STRING "The CPUs to compile the model for, such as x86-64-v2;x86-64-v3")
tosa_aot_add_model(digits ../digits/digits.mlir CPU ${DIGITS_CPU})

add_executable(classify main.cpp)
target_compile_features(classify PRIVATE cxx_std_17)
target_compile_options(classify PRIVATE -Wall -Wextra -Werror -pedantic)
target_link_libraries(classify PRIVATE digits)
