launch fcbf50a0aaff
host vm
realtime_offset 1798760494955611918
part vm-2887-fcbf50a0aaff-0
