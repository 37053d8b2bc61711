find_package(fmt REQUIRED GLOBAL)
waveprof_folder_library(base fmt::fmt Threads::Threads)
