launch 9f1b46b9ade4
host vm
realtime_offset 1798709882134362954
part vm-2515-9f1b46b9ade4-0
