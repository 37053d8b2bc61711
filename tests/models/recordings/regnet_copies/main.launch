launch f9a1739ae6e5
host vm
realtime_offset 1798709882134362942
part vm-2537-f9a1739ae6e5-0
