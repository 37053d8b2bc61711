launch f9fe6024130f
host vm
realtime_offset 1798717942631383653
part vm-0-f9fe6024130f-0
part vm-748-f9fe6024130f-0
part vm-launcher-f9fe6024130f-0
