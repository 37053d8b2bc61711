#include <stdio.h>

int main(void) {
  int total = 0;
  for (int round = 0; round < 3; ++round) {
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic)
      for (int i = 0; i < 4; ++i) {
#pragma omp critical
        ++total;
      }
#pragma omp single
      for (int i = 0; i < 5; ++i) {
#pragma omp task
#pragma omp atomic
        ++total;
      }
    }
  }
  printf("%d\n", total);
  return 0;
}
