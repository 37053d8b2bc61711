// A kernel that spins for a bounded time among others that finish. usage: spin SCENARIO SECONDS
#include <cuda_profiler_api.h>

#include <string_view>

#include "../../cuda/programs/check.cuh"

__global__ void before() {}
__global__ void after() {}
__global__ void elsewhere() {}

__device__ unsigned long long now() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void wait_for_flag(unsigned long long limit_ns) {
  for (const unsigned long long start = now(); now() - start < limit_ns;) continue;
}

void launch_all(cudaStream_t stream, unsigned long long limit_ns) {
  for (int count = 0; count < 100; ++count) before<<<1, 1, 0, stream>>>();
  wait_for_flag<<<1, 1, 0, stream>>>(limit_ns);
  after<<<1, 1, 0, stream>>>();
}

int main(int /*count*/, char** words) {
  const std::string_view scenario = words[1];
  const auto limit_ns = static_cast<unsigned long long>(std::atof(words[2]) * 1e9);
  if (scenario == "blocking") CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  cudaStream_t stream = nullptr;
  cudaStream_t other = nullptr;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreate(&other));
  // Loading a kernel would wait for those that run.
  launch_all(stream, 0);
  elsewhere<<<1, 1, 0, other>>>();
  CHECK(cudaDeviceSynchronize());

  if (scenario == "paused" || scenario == "healthy-paused") CHECK(cudaProfilerStop());
  while (scenario.starts_with("healthy")) {
    wait_for_flag<<<1, 1, 0, stream>>>(limit_ns);
    CHECK(cudaDeviceSynchronize());
  }
  if (scenario == "graph") {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_all(stream, limit_ns);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph, 0));
    CHECK(cudaGraphLaunch(runnable, stream));
  } else {
    launch_all(stream, limit_ns);
  }
  elsewhere<<<1, 1, 0, other>>>();
  CHECK(cudaDeviceSynchronize());  // at: synchronize
}
