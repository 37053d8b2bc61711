# The kinds of target that waveprof has. The build tree mirrors the installed layout.

set(WAVEPROF_LIB lib/waveprof)
set(WAVEPROF_COMPAT ${WAVEPROF_LIB}/compat)

# Lets `target` and its users include "<folder>/...". No target sees all of src/, so an import
# that points up the list of folders does not compile.
function(waveprof_expose_folder target scope folder)
  set(root ${PROJECT_BINARY_DIR}/folders/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# Adds every folder directly under `parent` that has a CMakeLists.txt.
function(waveprof_add_subfolders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Includes each `*.cmake` under the current folder: a part's own dependencies and generated files.
macro(waveprof_include_parts)
  file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.cmake)
  foreach(part ${parts})
    include(${part})
  endforeach()
endmacro()

# Parsing these is a third of the time that a typical file takes to compile.
function(waveprof_precompile_headers target)
  foreach(header algorithm cmath functional map memory optional set span stdexcept string
                 string_view unordered_map vector fmt/core.h)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# The static library `waveprof_<folder>`, from all sources under the current folder.
function(waveprof_folder_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(waveprof_${folder} STATIC ${sources})
  waveprof_expose_folder(waveprof_${folder} PUBLIC ${folder})
  target_link_libraries(waveprof_${folder} PUBLIC ${ARGN})
  target_compile_options(waveprof_${folder} PRIVATE -fvisibility=hidden -ffunction-sections)
  list(LENGTH sources count)
  if(count GREATER 10)
    waveprof_precompile_headers(waveprof_${folder})
  endif()
endfunction()

# Links `target` privately to the named pkg-config modules.
function(waveprof_use_packages target)
  foreach(module ${ARGN})
    pkg_check_modules(pkg_${module} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${module})
    target_link_libraries(${target} PRIVATE PkgConfig::pkg_${module})
  endforeach()
endfunction()

# A shared library that is loaded into other programs. It brings no C++ runtime that could clash
# with theirs, and exports only what is marked visible.
#   waveprof_guest_library(name [DESTINATION dir] SOURCES ...)
function(waveprof_guest_library name)
  cmake_parse_arguments(arg "" "DESTINATION" "SOURCES" ${ARGN})
  if(NOT arg_DESTINATION)
    set(arg_DESTINATION ${WAVEPROF_LIB})
  endif()
  add_library(${name} SHARED ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${arg_DESTINATION}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN)
  target_compile_options(${name} PRIVATE -fvisibility=hidden -ffunction-sections)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed LINKER:-z,now
    LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/guest.map)
  install(TARGETS ${name} LIBRARY DESTINATION ${arg_DESTINATION})
endfunction()

# Copies files (headers, scripts) to the same place in the build tree and the installed one.
function(waveprof_ship_files destination)
  foreach(file ${ARGN})
    get_filename_component(name ${file} NAME)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${destination}/${name} COPYONLY)
  endforeach()
  install(FILES ${ARGN} DESTINATION ${destination})
endfunction()

# Makes waveprof answer to AMD's command names, in compat/bin.
function(waveprof_compat_names)
  set(bin ${PROJECT_BINARY_DIR}/${WAVEPROF_COMPAT}/bin)
  file(MAKE_DIRECTORY ${bin})
  foreach(name ${ARGN})
    file(CREATE_LINK ../../../../bin/waveprof ${bin}/${name} SYMBOLIC)
    install(FILES ${bin}/${name} DESTINATION ${WAVEPROF_COMPAT}/bin)
  endforeach()
endfunction()

# A program that tests or benchmarks run, as build/test-programs/<name>.
function(waveprof_test_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  target_compile_options(${name} PRIVATE -g)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()
