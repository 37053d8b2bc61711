waveprof_folder_library(threadtrace waveprof_binary)
target_include_directories(waveprof_threadtrace PUBLIC ${PROJECT_SOURCE_DIR}/include)

# The C interface's entry points go into the shared library alone.
set(entry_points ${CMAKE_CURRENT_SOURCE_DIR}/abi/entry_points.cpp)
get_target_property(sources waveprof_threadtrace SOURCES)
list(REMOVE_ITEM sources ${entry_points})
set_target_properties(waveprof_threadtrace PROPERTIES SOURCES "${sources}")

waveprof_guest_library(rocprof-trace-decoder
  DESTINATION ${WAVEPROF_COMPAT}/lib SOURCES ${entry_points})
target_link_libraries(rocprof-trace-decoder PRIVATE waveprof_threadtrace)
# It needs libelf, which an installation bundles. RPATH, unlike RUNPATH, also serves libelf's needs.
set_target_properties(rocprof-trace-decoder PROPERTIES
  INSTALL_RPATH $ORIGIN/../../bundled BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS rocprof-trace-decoder RUNTIME_DEPENDENCY_SET bundled
        LIBRARY DESTINATION ${WAVEPROF_COMPAT}/lib)
target_link_options(rocprof-trace-decoder PRIVATE LINKER:--disable-new-dtags LINKER:--no-undefined)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/rocprof_trace_decoder/*.h)
waveprof_ship_files(${WAVEPROF_COMPAT}/include/rocprof_trace_decoder ${headers})
waveprof_ship_files(${WAVEPROF_COMPAT}/include/rocprof_trace_decoder/cxx
                    ${PROJECT_SOURCE_DIR}/include/rocprof_trace_decoder/cxx/markers.hpp)
waveprof_compat_names(att_tool att_tool.py)

waveprof_ship_files(include/waveprof ${PROJECT_SOURCE_DIR}/include/waveprof/wave_markers.h)

set(package ${PROJECT_SOURCE_DIR}/python/rocprof_trace_decoder)
file(GLOB modules CONFIGURE_DEPENDS ${package}/*.py ${package}/py.typed)
waveprof_ship_files(${WAVEPROF_COMPAT}/lib/python3/site-packages/rocprof_trace_decoder ${modules})
