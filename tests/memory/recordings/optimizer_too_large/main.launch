launch f8a7cc6d289e
host vm
realtime_offset 1798760494955611879
part vm-2516-f8a7cc6d289e-0
