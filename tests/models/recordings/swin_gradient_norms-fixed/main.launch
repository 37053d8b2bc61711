launch bdd2b92db1a8
host vm
realtime_offset 1798709882134362936
part vm-2533-bdd2b92db1a8-0
