launch d59d9db4c28d
host vm
realtime_offset 1798709882134362956
part vm-2547-d59d9db4c28d-0
