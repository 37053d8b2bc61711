launch 9fa555258670
host vm
realtime_offset 1798764531473915885
part vm-0-9fa555258670-0
part vm-0-9fa555258670-2
part vm-887-9fa555258670-0
part vm-launcher-9fa555258670-0
