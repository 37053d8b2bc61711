launch 1fef9d81056b
host vm
realtime_offset 1798709882134362969
part vm-1358-1fef9d81056b-0
