launch 3262e2e06f90
host vm
