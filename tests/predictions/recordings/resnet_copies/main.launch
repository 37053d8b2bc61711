launch fab3bc59b55e
host vm
realtime_offset 1798717942631383618
part vm-0-fab3bc59b55e-0
part vm-736-fab3bc59b55e-0
part vm-launcher-fab3bc59b55e-0
