launch c658f9bffeb0
host vm
realtime_offset 1798709882134362976
part vm-1328-c658f9bffeb0-0
