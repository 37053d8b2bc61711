launch a0612b1e3ce0
host vm
realtime_offset 1798760494955611915
part vm-1486-a0612b1e3ce0-0
