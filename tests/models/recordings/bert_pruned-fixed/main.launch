launch fbdb58020211
host vm
realtime_offset 1798709882134362940
part vm-1352-fbdb58020211-0
