launch 58cbf1ede714
host vm
realtime_offset 1798709882134362939
part vm-2521-58cbf1ede714-0
