launch 178e1e97ad6a
host vm
