launch 79b4652dfc4a
host vm
realtime_offset 1798760494955611906
part vm-3265-79b4652dfc4a-0
