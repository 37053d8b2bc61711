launch a543b9492d6c
host vm
realtime_offset 1798709882134362956
part vm-2499-a543b9492d6c-0
