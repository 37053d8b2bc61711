launch 9ff61bed0bf5
host vm
realtime_offset 1798760494955611906
part vm-3167-9ff61bed0bf5-0
