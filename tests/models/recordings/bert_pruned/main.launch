launch 54c7bcee71c2
host vm
realtime_offset 1798709882134362977
part vm-1360-54c7bcee71c2-0
