launch e4f4eabf6725
host vm
realtime_offset 1798760494955611902
part vm-2892-e4f4eabf6725-0
