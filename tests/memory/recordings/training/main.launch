launch c81fb5256f5f
host vm
realtime_offset 1798760494955611902
part vm-2844-c81fb5256f5f-0
