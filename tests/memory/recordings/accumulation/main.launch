launch 13bab76321d3
host vm
realtime_offset 1798760494955611915
part vm-2884-13bab76321d3-0
