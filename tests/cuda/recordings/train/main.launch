launch cd222a6d2954
host vm
