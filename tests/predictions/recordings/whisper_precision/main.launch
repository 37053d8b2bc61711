launch 7b93e3c44f27
host vm
realtime_offset 1798717942631383646
part vm-0-7b93e3c44f27-0
part vm-720-7b93e3c44f27-0
part vm-launcher-7b93e3c44f27-0
