launch a17b84d16dfc
host vm
realtime_offset 1798709882134362928
part vm-2505-a17b84d16dfc-0
