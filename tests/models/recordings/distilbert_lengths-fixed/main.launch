launch 26e33805bf3a
host vm
realtime_offset 1798709882134362896
part vm-2552-26e33805bf3a-0
