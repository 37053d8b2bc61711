launch a1c8154fae81
host vm
realtime_offset 1798760494955611898
part vm-3211-a1c8154fae81-0
