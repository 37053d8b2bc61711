launch a42407ad5ee1
host vm
realtime_offset 1798760494955611916
part vm-1474-a42407ad5ee1-0
