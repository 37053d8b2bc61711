launch c2f12179ede0
host vm
realtime_offset 1798763556123831267
part vm-0-c2f12179ede0-0
part vm-0-c2f12179ede0-2
part vm-1382-c2f12179ede0-0
part vm-launcher-c2f12179ede0-0
