launch 4ed6a9a11478
host vm
realtime_offset 1798709882134362978
part vm-1351-4ed6a9a11478-0
