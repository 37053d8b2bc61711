launch 1c4f4c7cfb67
host vm
realtime_offset 1798762216075077830
part vm-0-1c4f4c7cfb67-0
part vm-731-1c4f4c7cfb67-0
part vm-launcher-1c4f4c7cfb67-0
