launch dde2cf050199
host vm
realtime_offset 1798760494955611890
part vm-3156-dde2cf050199-0
