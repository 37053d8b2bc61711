launch 406d30db1dc3
host vm
realtime_offset 1798760494955611893
part vm-3228-406d30db1dc3-0
