launch df5ec1d5794b
host vm
realtime_offset 1798709882134362952
part vm-2508-df5ec1d5794b-0
