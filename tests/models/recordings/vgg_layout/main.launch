launch 4ddeb50ad80b
host vm
realtime_offset 1798709882134362978
part vm-1356-4ddeb50ad80b-0
