cmake_minimum_required(VERSION 3.20)
project(sentences_example CXX)

include(../../cmake/TosaAot.cmake)

tosa_aot_add_model(language language.mlir CPU native DIM "letters[1]=1..512")

add_executable(guess main.cpp)
target_compile_features(guess PRIVATE cxx_std_17)
target_compile_options(guess PRIVATE -Wall -Wextra -Werror -pedantic)
target_link_libraries(guess PRIVATE language)
