launch c58faf90a485
host vm
realtime_offset 1798760494955611873
part vm-2530-c58faf90a485-0
