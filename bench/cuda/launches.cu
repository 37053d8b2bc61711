// usage: launches COUNT
// Launches a one-warp kernel COUNT times and prints the microseconds per launch, and
// its peak memory.
#include <sys/resource.h>

#include <chrono>

#include "../../tests/cuda/programs/check.cuh"

__global__ void increment(int* values) {
  values[threadIdx.x] += 1;
}

static void launch(int* values, int count) {
  for (int i = 0; i < count; ++i) increment<<<1, 32>>>(values);
  CHECK(cudaDeviceSynchronize());
}

int main(int, char** argv) {
  const int count = std::atoi(argv[1]);
  int* values = device_array<int>(32);
  launch(values, 1000);
  const auto start = std::chrono::steady_clock::now();
  launch(values, count);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", time.count() / count);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("peak %ld kB\n", usage.ru_maxrss);
}
