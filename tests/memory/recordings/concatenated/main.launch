launch 7ffa53b7de02
host vm
realtime_offset 1798760494955611881
part vm-1493-7ffa53b7de02-0
