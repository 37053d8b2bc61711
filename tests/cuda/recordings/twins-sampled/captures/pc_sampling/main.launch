launch 3ee468aac8eb
host vm
realtime_offset 1798758266210648912
part vm-1476-3ee468aac8eb-0
part vm-launcher-3ee468aac8eb-0
