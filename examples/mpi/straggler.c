/* Problem: the last rank is given three times the work, and the others wait for it in every step.
 * With the argument "fixed" the work is even. Build with: mpicc -O2 -g straggler.c -lm */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) double integrate(int cells) {
  double sum = 0;
  for (int i = 0; i < cells; ++i) sum += sqrt(i);
  return sum;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
  const int share = 2000000;
  const int cells = fixed ? share * (size + 2) / size : share * (rank == size - 1 ? 3 : 1);

  double total = 0;
  for (int step = 0; step < 40; ++step) {
    const double own = integrate(cells + step);
    MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("total %.6g\n", total);
  MPI_Finalize();
}
