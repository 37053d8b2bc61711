launch 9ecea92ed0d3
host vm
