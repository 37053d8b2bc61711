launch 8a0b65bca421
host vm
realtime_offset 1798763556123831255
part vm-0-8a0b65bca421-0
part vm-0-8a0b65bca421-2
part vm-1396-8a0b65bca421-0
part vm-launcher-8a0b65bca421-0
