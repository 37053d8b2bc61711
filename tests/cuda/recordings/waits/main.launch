launch fd40ec259122
host vm
realtime_offset 1798714374569062178
part vm-654-fd40ec259122-0
part vm-launcher-fd40ec259122-0
