launch a39182d385ed
host vm
realtime_offset 1798760494955611920
part vm-1483-a39182d385ed-0
