launch 21f40b74d41d
host vm
realtime_offset 1798709882134362946
part vm-2518-21f40b74d41d-0
