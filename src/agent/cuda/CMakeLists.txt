# Only headers are needed to build: CUPTI and the driver are loaded at run time.
set(hints)
foreach(root ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} $ENV{CONDA_PREFIX} /usr/local/cuda)
  list(APPEND hints ${root}/include ${root}/extras/CUPTI/include
                    ${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endforeach()
find_path(WAVEPROF_CUDA_INCLUDE cuda.h HINTS ${hints})
find_path(WAVEPROF_CUPTI_INCLUDE cupti_range_profiler.h HINTS ${hints})
find_path(WAVEPROF_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${hints})
if(NOT WAVEPROF_CUDA_INCLUDE OR NOT WAVEPROF_CUPTI_INCLUDE OR NOT WAVEPROF_NVTX_INCLUDE)
  message(WARNING "Building without the NVIDIA collector: the CUDA, CUPTI and NVTX headers "
                  "(12.6 or later) were not found. Set CUDAToolkit_ROOT to a toolkit.")
  return()
endif()

# What the collector shares with the launcher.
add_library(waveprof_cupti STATIC libraries.cpp counter_library.cpp)
waveprof_expose_folder(waveprof_cupti PUBLIC agent)
waveprof_expose_folder(waveprof_cupti PUBLIC base)
target_include_directories(waveprof_cupti SYSTEM PUBLIC
  ${WAVEPROF_CUDA_INCLUDE} ${WAVEPROF_CUPTI_INCLUDE} ${WAVEPROF_NVTX_INCLUDE})
target_compile_definitions(waveprof_cupti PUBLIC WAVEPROF_HAVE_CUPTI)
target_compile_options(waveprof_cupti PRIVATE -fvisibility=hidden -ffunction-sections)
target_link_libraries(waveprof_cupti PUBLIC ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(libraries|counter_library)\\.cpp$")
waveprof_guest_library(waveprof-cuda SOURCES ${sources})
target_link_libraries(waveprof-cuda PRIVATE
  waveprof-agent waveprof_agent_gpu waveprof-operators waveprof_binary waveprof_cupti)
