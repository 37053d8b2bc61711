launch a2dba8f1b00d
host vm
realtime_offset 1798709882134362968
part vm-1324-a2dba8f1b00d-0
