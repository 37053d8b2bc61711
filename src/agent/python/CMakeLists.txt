waveprof_guest_library(waveprof-python SOURCES hooks.cpp calls.cpp operators.cpp verdicts.cpp)
target_link_libraries(waveprof-python PRIVATE waveprof-agent)

set(python ${PROJECT_SOURCE_DIR}/python)
file(GLOB own_package CONFIGURE_DEPENDS ${python}/waveprof/*.py ${python}/waveprof/py.typed)
file(GLOB amd_package CONFIGURE_DEPENDS ${python}/rocprofsys/*.py)
waveprof_ship_files(${WAVEPROF_LIB}/python/waveprof ${own_package})
waveprof_ship_files(${WAVEPROF_LIB}/python-startup ${python}/startup/sitecustomize.py)
waveprof_ship_files(${WAVEPROF_COMPAT}/python/rocprofsys ${amd_package})
