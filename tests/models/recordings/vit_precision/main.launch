launch 5457ac26dc5d
host vm
realtime_offset 1798709882134362968
part vm-1338-5457ac26dc5d-0
