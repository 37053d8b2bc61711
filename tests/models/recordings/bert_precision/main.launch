launch 2ccc79f8ef0b
host vm
realtime_offset 1798709882134362974
part vm-1331-2ccc79f8ef0b-0
