launch 07f035ef68c5
host vm
