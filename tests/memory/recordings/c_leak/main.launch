launch 2d84e2b61df0
host vm
realtime_offset 1798760494955611932
part vm-3327-2d84e2b61df0-0
