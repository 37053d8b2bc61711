launch 77aa238d98dc
host vm
realtime_offset 1798709882134362978
part vm-1342-77aa238d98dc-0
