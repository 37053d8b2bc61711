launch 7ed5dc435cf7
host vm
realtime_offset 1798709882134362945
part vm-1346-7ed5dc435cf7-0
