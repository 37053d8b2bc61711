launch 89a016b00ff4
host vm
realtime_offset 1798714374569062190
part vm-669-89a016b00ff4-0
part vm-launcher-89a016b00ff4-0
