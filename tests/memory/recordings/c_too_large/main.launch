launch 8987fcdecd0f
host vm
realtime_offset 1798760494955611889
part vm-3391-8987fcdecd0f-0
