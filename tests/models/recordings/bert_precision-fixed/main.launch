launch 5a5cf88b368c
host vm
realtime_offset 1798709882134362977
part vm-1334-5a5cf88b368c-0
