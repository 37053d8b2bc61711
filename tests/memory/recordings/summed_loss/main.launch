launch 39dc8e1eda30
host vm
realtime_offset 1798760494955611900
part vm-1479-39dc8e1eda30-0
