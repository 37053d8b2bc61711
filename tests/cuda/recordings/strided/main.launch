launch 658022cecc96
host vm
realtime_offset 1798758266210649008
part vm-1418-658022cecc96-0
part vm-1418-658022cecc96-1000000
part vm-launcher-658022cecc96-0
