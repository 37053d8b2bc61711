/* Two ranks make MPI 4's calls with 64-bit counts. They are looked up as mpi4py does it, so this
   also builds with an MPI that lacks them. */
#include <mpi.h>
#include <stddef.h>

#if MPI_VERSION < 4
#define WEAK __attribute__((weak))
WEAK int MPI_Send_c(const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm);
WEAK int MPI_Recv_c(void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Status*);
WEAK int MPI_Allreduce_c(const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm);
WEAK int MPI_Gatherv_c(const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*,
                       const MPI_Aint*, MPI_Datatype, int, MPI_Comm);
WEAK int MPI_Ialltoallv_c(const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                          const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm, MPI_Request*);
#endif

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int out[4] = {rank + 1, rank + 3, rank + 5, rank + 7};
  int in[4] = {0};
  if (rank == 0) {
    MPI_Send_c(out, 3, MPI_INT, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv_c(in, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Allreduce_c(out, in, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  int is_right = in[1] == 7;

  const MPI_Count counts[] = {2, 2};
  const MPI_Aint offsets[] = {0, 2};
  MPI_Gatherv_c(out, 2, MPI_INT, in, rank == 0 ? counts : NULL, rank == 0 ? offsets : NULL, MPI_INT,
                0, MPI_COMM_WORLD);
  is_right &= rank != 0 || in[3] == 4;
  MPI_Request request;
  MPI_Ialltoallv_c(out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, MPI_COMM_WORLD,
                   &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  is_right &= in[3] == 4 + 4 * rank;

#ifdef MPICH
  /* An empty message needs no type. */
  if (rank == 0) MPI_Ssend(NULL, 0, MPI_DATATYPE_NULL, 1, 1, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(NULL, 0, MPI_DATATYPE_NULL, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
  MPI_Finalize();
  return !is_right;
}
