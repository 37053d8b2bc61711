launch fb55d52a4064
host vm
realtime_offset 1798709882134362876
part vm-2536-fb55d52a4064-0
