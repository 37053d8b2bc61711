launch b5e2e5781a55
host vm
realtime_offset 1798709882134362965
part vm-1314-b5e2e5781a55-0
