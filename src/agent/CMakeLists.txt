# The core holds what every recording needs. Each other folder here builds its own library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
waveprof_guest_library(waveprof-agent SOURCES ${sources} roctx/roctx.cpp)
foreach(folder base model capture binary agent)
  waveprof_expose_folder(waveprof-agent PUBLIC ${folder})
endforeach()
target_include_directories(waveprof-agent PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(waveprof-agent PRIVATE Threads::Threads)
target_compile_options(waveprof-agent PRIVATE -fno-semantic-interposition)
target_link_options(waveprof-agent PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)

waveprof_add_subfolders(${CMAKE_CURRENT_SOURCE_DIR})
