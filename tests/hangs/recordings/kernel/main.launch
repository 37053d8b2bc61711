launch 754c69afc937
host vm
realtime_offset 1798763556123831281
part vm-0-754c69afc937-0
part vm-0-754c69afc937-2
part vm-1376-754c69afc937-0
part vm-launcher-754c69afc937-0
