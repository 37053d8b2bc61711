launch cebca2b7bca5
host vm
realtime_offset 1798710517087370062
part vm-0-cebca2b7bca5-0
part vm-1075-cebca2b7bca5-0
part vm-launcher-cebca2b7bca5-0
