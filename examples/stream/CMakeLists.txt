cmake_minimum_required(VERSION 3.20)
project(stream_example CXX)

include(../../cmake/TosaAot.cmake)

# The outputs `next_history` and `next_energy` stay in the context, as the inputs `history` and `energy`.
tosa_aot_add_model(notes notes.mlir CPU native INPUT_SHAPE samples=1x1x1..256 STATE "next_*=*")

add_executable(listen main.cpp)
target_compile_features(listen PRIVATE cxx_std_17)
target_compile_options(listen PRIVATE -Wall -Wextra -Werror -pedantic)
target_link_libraries(listen PRIVATE notes)
