launch 39144f337fb0
host vm
realtime_offset 1798691655618055241
part vm-0-39144f337fb0-0
part vm-901-39144f337fb0-0
part vm-launcher-39144f337fb0-0
