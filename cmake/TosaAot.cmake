# tosa_aot_add_model(<target> <model> {CPU <cpu>... | DEVICE vulkan} [NAME <name>] [TARGET <triple>]
#                    [DIM <name=sizes>...] [INPUT_SHAPE <shape>...] [STATE <output=input>...] [OPTIONS <option>...])
#
# Makes <target> a static library that holds the model, and is rebuilt when the model, its external weights or the
# compiler change. What links it can include <name>.h and call <name>_model(). NAME defaults to <target>, made a C
# identifier.
#
# CPU is required, so that the build machine's instruction set is never shipped by accident. `native` asks for it.
# With `DEVICE vulkan` the kernels run on a GPU, and there is no CPU to name.
# TARGET defaults to the system that is built for, as the toolchain file names it. Each value of DIM, INPUT_SHAPE and
# STATE is one --dim, --input-shape or --state, as in `DIM batch=1 tokens=1..512`. OPTIONS go to tosa-aot as they are.

include_guard(GLOBAL)
# Lets Ninja take a DEPFILE with absolute paths.
cmake_policy(SET CMP0116 NEW)

include("${CMAKE_CURRENT_LIST_DIR}/TosaAotCommand.cmake")

# Sets `result` to the triple that the compiler of `language` builds for.
function(_tosa_aot_triple result language)
  string(REGEX MATCH "^[^-]+" processor "${CMAKE_${language}_COMPILER_TARGET}")
  if(APPLE AND CMAKE_OSX_ARCHITECTURES)
    set(processor "${CMAKE_OSX_ARCHITECTURES}")
  elseif(NOT processor)
    string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" processor)
  endif()
  # Toolchain files for MinGW seldom name the processor.
  if(NOT processor AND WIN32)
    set(processor x86_64)
  endif()
  if(NOT processor MATCHES "^[^;]+$" OR CMAKE_SIZEOF_VOID_P EQUAL 4)
    message(FATAL_ERROR "tosa_aot_add_model needs one 64-bit architecture, but the toolchain has `${processor}`, "
                        "or pointers of 32 bits. Set CMAKE_SYSTEM_PROCESSOR, or give TARGET")
  endif()

  if(WIN32 AND (MSVC OR CMAKE_${language}_SIMULATE_ID STREQUAL "MSVC"))
    set(system pc-windows-msvc)
  elseif(WIN32)
    set(system pc-windows-gnu)
  elseif(APPLE)
    string(TOLOWER "apple-${CMAKE_SYSTEM_NAME}" system)
  elseif(CMAKE_SYSTEM_NAME STREQUAL "Android")
    set(system linux-android)
  else()
    # A static library is the same for glibc and musl.
    set(system linux-gnu)
  endif()
  set(${result} "${processor}-${system}" PARENT_SCOPE)
endfunction()

function(tosa_aot_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "DEVICE;NAME;TARGET" "CPU;DIM;INPUT_SHAPE;STATE;OPTIONS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tosa_aot_add_model(${target}): unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED ARG_DEVICE)
    set(ARG_DEVICE cpu)
  endif()
  if(NOT ARG_CPU AND ARG_DEVICE STREQUAL "cpu")
    message(FATAL_ERROR "tosa_aot_add_model(${target}) needs CPU: the CPUs that the program will run on, "
                        "such as `CPU x86-64-v2 x86-64-v3`, or `CPU native` for this machine alone")
  endif()
  if(NOT DEFINED ARG_NAME)
    string(MAKE_C_IDENTIFIER "${target}" ARG_NAME)
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX)$")
  list(GET languages 0 language)
  if(NOT DEFINED ARG_TARGET)
    _tosa_aot_triple(ARG_TARGET ${language})
  endif()
  list(TRANSFORM ARG_CPU PREPEND "--cpu=")
  list(TRANSFORM ARG_DIM PREPEND "--dim=")
  list(TRANSFORM ARG_INPUT_SHAPE PREPEND "--input-shape=")
  list(TRANSFORM ARG_STATE PREPEND "--state=")
  cmake_path(ABSOLUTE_PATH model NORMALIZE)

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/${target}.model")
  # Only in ELF is a model one object.
  if(ARG_TARGET MATCHES "linux")
    set(code "${directory}/${ARG_NAME}.o")
  else()
    set(code "${directory}/${CMAKE_STATIC_LIBRARY_PREFIX}${ARG_NAME}${CMAKE_STATIC_LIBRARY_SUFFIX}")
  endif()
  set(header "${directory}/${ARG_NAME}.h")
  set(depfile "${directory}/${ARG_NAME}.d")
  file(MAKE_DIRECTORY "${directory}")
  add_custom_command(
    OUTPUT "${code}" "${header}"
    COMMAND "${TOSA_AOT_EXECUTABLE}" "${model}" -o "${code}" --header "${header}" --depfile "${depfile}"
            --name "${ARG_NAME}" --target "${ARG_TARGET}" --device "${ARG_DEVICE}"
            ${ARG_CPU} ${ARG_DIM} ${ARG_INPUT_SHAPE} ${ARG_STATE} ${ARG_OPTIONS}
    DEPENDS "${model}" "${TOSA_AOT_EXECUTABLE}"
    DEPFILE "${depfile}"
    COMMENT "Compiling the model ${ARG_NAME}"
    VERBATIM)

  if(ARG_TARGET MATCHES "linux")
    add_library(${target} STATIC "${code}" "${header}")
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language})
  else()
    add_library(${target} INTERFACE "${code}" "${header}")
    target_link_libraries(${target} INTERFACE "${code}")
  endif()
  target_include_directories(${target} INTERFACE "${directory}")
  if(ARG_TARGET MATCHES "linux" AND NOT "--freestanding" IN_LIST ARG_OPTIONS)
    # Before glibc 2.34, threads are a library of their own.
    target_link_options(${target} INTERFACE -pthread)
  endif()
  if(ARG_DEVICE STREQUAL "vulkan")
    # So is dlopen.
    target_link_libraries(${target} INTERFACE ${CMAKE_DL_LIBS})
  endif()
endfunction()
