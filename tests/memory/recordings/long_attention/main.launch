launch 500c8e21ea5a
host vm
realtime_offset 1798760494955611895
part vm-2472-500c8e21ea5a-0
