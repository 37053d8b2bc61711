# The compiler plugin for thread-trace markers. It has to be built for the compiler that will load
# it, so this folder is also a project of its own:
#
#   cmake -S . -B build -DWAVEPROF_HIP_COMPILER=/opt/rocm/bin/amdclang++
#   cmake --build build
cmake_minimum_required(VERSION 3.16)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(waveprof_marker_pass LANGUAGES CXX)
  set(is_alone TRUE)
  set(plugin_folder lib)
else()
  set(is_alone FALSE)
  set(plugin_folder ${WAVEPROF_COMPAT}/lib)
  file(GLOB sources CONFIGURE_DEPENDS CMakeLists.txt *.cpp *.h)
  waveprof_ship_files(share/waveprof/marker-pass ${sources})
  option(WAVEPROF_MARKER_PASS "Build the marker pass, if LLVM's headers are found" ON)
  # A compiler cannot load a plugin that needs a sanitizer's runtime.
  if(NOT WAVEPROF_MARKER_PASS OR WAVEPROF_SANITIZE)
    return()
  endif()
endif()

find_program(WAVEPROF_HIP_COMPILER
  NAMES amdclang++ clang++-22 clang++-21 clang++-20 clang++-19
  PATHS ENV ROCM_PATH /opt/rocm
  PATH_SUFFIXES bin llvm/bin
  DOC "The compiler that will load the marker pass")

# The plugin takes its symbols from the compiler, so it needs that LLVM's headers and no library.
# A compiler's own files are in <LLVM>/lib/clang/<version>.
execute_process(COMMAND ${WAVEPROF_HIP_COMPILER} -print-resource-dir
                OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
get_filename_component(version "${resources}" NAME)
get_filename_component(headers "${resources}/../../../include" ABSOLUTE)

set(obstacle "")
if(NOT resources)
  set(obstacle "no Clang was found; name one with -DWAVEPROF_HIP_COMPILER")
elseif(version VERSION_LESS 19)
  set(obstacle "it needs LLVM 19 or later, and ${WAVEPROF_HIP_COMPILER} is ${version}")
elseif(NOT EXISTS ${headers}/llvm/IR/Module.h)
  set(obstacle "${headers} lacks LLVM's headers; install rocm-llvm-dev or llvm-${version}-dev")
elseif(version VERSION_GREATER_EQUAL 23 AND NOT is_alone)
  # A change in LLVM's interfaces must not break the build of waveprof.
  set(obstacle "LLVM ${version} is untried; build src/marker_pass by itself")
endif()
if(obstacle AND is_alone)
  message(FATAL_ERROR "The marker pass cannot be built: ${obstacle}")
elseif(obstacle)
  message(STATUS "The marker pass is not built: ${obstacle}")
  return()
endif()
message(STATUS "The marker pass is for ${WAVEPROF_HIP_COMPILER}, LLVM ${version}")

add_library(sqttinstrumentpass MODULE unity.cpp)
set_target_properties(sqttinstrumentpass PROPERTIES
  CXX_STANDARD 17
  CXX_STANDARD_REQUIRED ON
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${plugin_folder})
target_include_directories(sqttinstrumentpass SYSTEM PRIVATE ${headers})
# The pass is a small part of a compiler's time, and optimising it would double its own build.
# An LLVM may have been built without RTTI.
target_compile_options(sqttinstrumentpass PRIVATE -O0 -fno-rtti -fno-exceptions)
target_compile_definitions(sqttinstrumentpass PRIVATE NDEBUG)

# waveprof's packages hold only the source, because they do not know the user's compiler.
if(is_alone)
  install(TARGETS sqttinstrumentpass LIBRARY DESTINATION ${plugin_folder})
endif()
