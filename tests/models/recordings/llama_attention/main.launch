launch 58cda1345d04
host vm
realtime_offset 1798709882134362961
part vm-1312-58cda1345d04-0
