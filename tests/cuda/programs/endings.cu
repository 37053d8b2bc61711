// usage: endings kill|_exit|return|reset|fork
// Keeps the GPU's queue from ever running empty, prints how many kernels had finished one second
// before the end, and ends in the given way.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string_view>

#include "check.cuh"

constexpr int kQueued = 4;
constexpr int kKernelsPerSecond = 200;
constexpr int kKernels = 300;

__device__ unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void spin(unsigned long long duration) {
  const unsigned long long start = nanoseconds();
  while (nanoseconds() - start < duration) continue;
}

int main(int, char** argv) {
  const std::string_view ending = argv[1];
  cudaEvent_t finished[kQueued];
  for (cudaEvent_t& event : finished) CHECK(cudaEventCreate(&event));
  for (int i = 0; i < kKernels; ++i) {
    CHECK(cudaEventSynchronize(finished[i % kQueued]));
    spin<<<1, 1>>>(1'000'000'000 / kKernelsPerSecond);
    CHECK(cudaEventRecord(finished[i % kQueued]));
  }
  std::printf("%d\n", kKernels - kQueued - kKernelsPerSecond);
  std::fflush(stdout);
  if (ending == "kill") raise(SIGKILL);
  if (ending == "_exit") _exit(0);
  if (ending == "reset") CHECK(cudaDeviceReset());
  if (ending == "fork" && fork() != 0) wait(nullptr);
}
