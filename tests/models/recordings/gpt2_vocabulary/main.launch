launch 4b3f879ca44f
host vm
realtime_offset 1798709882134362977
part vm-1348-4b3f879ca44f-0
