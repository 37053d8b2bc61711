// MPI jobs in which rank 1 fails the others, and one in which they only wait a lot.
#include <mpi.h>
#include <string.h>
#include <unistd.h>

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int is_healthy = strcmp(words[1], "healthy") == 0;
  for (long step = 0; is_healthy || step < 10; ++step) {
    if (rank == 1 && is_healthy) usleep(20000);
    if (rank == 1 && step == 7) {
      if (strcmp(words[1], "skips") == 0) continue;
      if (strcmp(words[1], "sleeps") == 0) sleep(1000);  // at: sleeps
      if (strcmp(words[1], "loops") == 0) {
        for (volatile long turn = 0;; ++turn) continue;  // at: loops
      }
    }
    long sum = 0;
    MPI_Allreduce(&step, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);  // at: allreduce
  }
  MPI_Finalize();  // at: finalize
  return 0;
}
