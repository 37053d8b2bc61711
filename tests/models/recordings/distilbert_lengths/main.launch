launch eb5b18e2857c
host vm
realtime_offset 1798709882134362940
part vm-2543-eb5b18e2857c-0
