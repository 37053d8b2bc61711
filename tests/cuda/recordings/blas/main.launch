launch d66b0b6f2f1d
host vm
realtime_offset 1798691655618055243
part vm-0-d66b0b6f2f1d-0
part vm-1061-d66b0b6f2f1d-0
part vm-launcher-d66b0b6f2f1d-0
