launch 7f825acac09a
host vm
realtime_offset 1798760494955611907
part vm-1504-7f825acac09a-0
