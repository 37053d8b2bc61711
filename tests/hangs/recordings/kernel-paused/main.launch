launch 4ec45df95881
host vm
realtime_offset 1798763556123831263
part vm-0-4ec45df95881-0
part vm-0-4ec45df95881-2
part vm-1352-4ec45df95881-0
part vm-launcher-4ec45df95881-0
