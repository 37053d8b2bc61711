# A SIMULATED ROCm installation, as build/test-programs/simulated-rocm. It is never installed.
set(root ${PROJECT_BINARY_DIR}/test-programs/simulated-rocm)

function(simulated_library target path)
  add_library(${target} SHARED ${ARGN})
  get_filename_component(folder ${root}/lib/${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

simulated_library(simulated_register rocprofiler-register simulator/register.cpp)
target_link_libraries(simulated_register PRIVATE ${CMAKE_DL_LIBS})
foreach(kind CURRENT OLDER SILENT)
  simulated_library(simulated_hip_${kind} ${kind}/amdhip64 simulator/bare_hip.cpp)
  target_compile_definitions(simulated_hip_${kind} PRIVATE ${kind})
  target_link_libraries(simulated_hip_${kind} PRIVATE simulated_register ${CMAKE_DL_LIBS})
  # Tests copy it into a wheel, beside the register library.
  set_target_properties(simulated_hip_${kind} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endforeach()

simulated_library(simulated_sdk rocprofiler-sdk
  simulator/registration.cpp simulator/runtime.cpp simulator/buffers.cpp simulator/counters.cpp
  simulator/sampling.cpp simulator/hip.cpp simulator/hip_calls.cpp simulator/costs.cpp
  simulator/device_counting.cpp)
waveprof_expose_folder(simulated_sdk PUBLIC agent)
target_link_libraries(simulated_sdk PRIVATE simulated_register Threads::Threads ${CMAKE_DL_LIBS})
# The benchmark's loop is here, and should add as little as it can.
set_source_files_properties(simulator/costs.cpp PROPERTIES COMPILE_OPTIONS -O1)

simulated_library(simulated_amd_tool rocprofiler-sdk/rocprofiler-sdk-tool simulator/amd_tool.cpp)
target_link_libraries(simulated_amd_tool PRIVATE simulated_sdk)
simulated_library(simulated_attach rocprofiler-sdk-rocattach simulator/attach_library.cpp)
simulated_library(simulated_older_attach rocprofiler-sdk/rocprofv3-attach
  simulator/attach_library.cpp)
target_compile_definitions(simulated_older_attach PRIVATE OLDER)

simulated_library(simulated_smi amd_smi simulator/smi.cpp)

file(WRITE ${root}/.info/version "7.0.0-simulated\n")
file(WRITE ${root}/share/rocprofiler-sdk/counter_defs.yaml "")
file(MAKE_DIRECTORY ${root}/lib)
foreach(name amdhip64 hiprtc hsa-runtime64)
  file(CREATE_LINK librocprofiler-sdk.so ${root}/lib/lib${name}.so SYMBOLIC)
endforeach()

waveprof_test_program(simulated-program simulator/program.cpp)
target_link_libraries(simulated-program PRIVATE simulated_sdk simulated-torch)
target_compile_options(simulated-program PRIVATE -O0)
