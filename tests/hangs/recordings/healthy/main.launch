launch 6813efffdb54
host vm
realtime_offset 1798763556123831264
part vm-0-6813efffdb54-0
part vm-0-6813efffdb54-2
part vm-1384-6813efffdb54-0
part vm-launcher-6813efffdb54-0
