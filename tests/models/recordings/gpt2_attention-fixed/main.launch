launch 742ed848bb6d
host vm
realtime_offset 1798709882134362966
part vm-1318-742ed848bb6d-0
