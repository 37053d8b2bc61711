launch a68ab8cd60fe
host vm
realtime_offset 1798760494955611912
part vm-1500-a68ab8cd60fe-0
