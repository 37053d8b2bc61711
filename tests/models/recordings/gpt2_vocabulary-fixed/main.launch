launch 4418f9ce6d7b
host vm
realtime_offset 1798709882134362968
part vm-1345-4418f9ce6d7b-0
