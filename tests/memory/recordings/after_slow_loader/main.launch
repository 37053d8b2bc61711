launch 6b01d01619ee
host vm
realtime_offset 1798760494955611929
part vm-2546-6b01d01619ee-0
