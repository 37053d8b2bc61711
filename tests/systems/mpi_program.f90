program exchange
  implicit none
  include 'mpif.h'
  integer :: rank, error, status(MPI_STATUS_SIZE)
  double precision :: numbers(100), total(100)
  numbers = 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) call MPI_Send(numbers, 100, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(numbers, 100, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, &
                               status, error)
  call MPI_Allreduce(numbers, total, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (total(1) /= 2) stop 1
end program
