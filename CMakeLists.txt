cmake_minimum_required(VERSION 3.25)
project(waveprof VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "GPU and CPU profiler for AMD, NVIDIA and plain Linux")

option(WAVEPROF_TESTS "Build the programs that the tests and benchmarks run" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# GCC 12 raises -Wrestrict on plain string assignments.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-restrict)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Sanitizers)
include(Targets)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

foreach(folder base model capture binary agent threadtrace formats trace analysis launch report
               command api compat cli marker_pass)
  add_subdirectory(src/${folder})
endforeach()
waveprof_add_subfolders(examples)
if(WAVEPROF_TESTS)
  waveprof_add_subfolders(tests)
  waveprof_add_subfolders(bench)
endif()
include(Packaging)
