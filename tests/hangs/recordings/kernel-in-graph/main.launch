launch 90c277f51c8b
host vm
realtime_offset 1798763556123831280
part vm-0-90c277f51c8b-0
part vm-0-90c277f51c8b-2
part vm-1374-90c277f51c8b-0
part vm-launcher-90c277f51c8b-0
