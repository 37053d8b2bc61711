/* Two ranks exchange messages of known sizes. Rank 1 reaches the barrier late. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  static double out[1000];
  static double in[2000];
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    MPI_Send(out, 100, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
  } else {
    MPI_Recv(in, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(200000);
  }
  const double start = MPI_Wtime();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("%f\n", MPI_Wtime() - start);

  MPI_Bcast(out, 10, MPI_INT, 1, MPI_COMM_WORLD);
  out[0] = rank + 1;
  MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const int sum_is_right = out[0] == 3;
  /* The null datatypes are in places that MPI ignores. */
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, in, 5, MPI_INT, 0, MPI_COMM_WORLD);
  } else {
    MPI_Gather(out, 5, MPI_INT, NULL, 9, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  }
  MPI_Alltoall(out, 4, MPI_DOUBLE, in, 4, MPI_DOUBLE, MPI_COMM_WORLD);
  const int counts[] = {6, 6};
  const int offsets[] = {0, 6};
  MPI_Alltoallv(out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, MPI_COMM_WORLD);
  MPI_Sendrecv(out, 2, MPI_DOUBLE, 1 - rank, 0, in, 2, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Request request;
  MPI_Isend(out, 50, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
  for (int done, i = 0; i < 5000; ++i) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return !sum_is_right;
}
