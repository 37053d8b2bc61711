launch 5f5636b13bbc
host vm
realtime_offset 1798760494955611920
part vm-2937-5f5636b13bbc-0
