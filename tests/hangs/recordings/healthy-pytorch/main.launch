launch 433e0b51a847
host vm
realtime_offset 1798763556123831266
part vm-0-433e0b51a847-0
part vm-0-433e0b51a847-2
part vm-1329-433e0b51a847-0
part vm-launcher-433e0b51a847-0
