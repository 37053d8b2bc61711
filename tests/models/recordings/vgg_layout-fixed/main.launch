launch 8d4c1758ad8c
host vm
realtime_offset 1798709882134362959
part vm-1354-8d4c1758ad8c-0
