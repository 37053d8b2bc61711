// One of each thing that a timeline shows, in known numbers.
#include <nvtx3/nvToolsExt.h>

#include <thread>
#include <vector>

#include "check.cuh"

constexpr size_t kCount = 1 << 18;
constexpr size_t kBytes = kCount * sizeof(float);

__global__ void scale(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
}
__global__ void in_graph(float* values) {
  values[threadIdx.x] += 1;
}
__global__ void from_worker(float* values) {
  values[threadIdx.x] -= 1;
}

static void launch_graph(float* values) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 3; ++i) in_graph<<<1, 64, 0, stream>>>(values);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  nvtxRangePushA("replay");
  for (int i = 0; i < 4; ++i) CHECK(cudaGraphLaunch(executable, stream));
  nvtxRangePop();
  CHECK(cudaStreamSynchronize(stream));
}

static void work(float* values) {
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  nvtxRangePushA("worker");
  for (int i = 0; i < 5; ++i) from_worker<<<1, 32, 0, stream>>>(values);
  nvtxRangePop();
  CHECK(cudaStreamSynchronize(stream));
}

int main() {
  std::vector<float> host(kCount, 1);
  float* values = device_array<float>(kCount);
  float* copy = device_array<float>(kCount);

  nvtxRangePushA("upload");
  CHECK(cudaMemcpy(values, host.data(), kBytes, cudaMemcpyHostToDevice));
  nvtxRangePop();

  nvtxRangePushA("compute");
  for (int i = 0; i < 10; ++i) scale<<<kCount / 256, 256>>>(values);
  nvtxRangePop();

  CHECK(cudaMemcpy(copy, values, kBytes, cudaMemcpyDeviceToDevice));
  launch_graph(values);
  std::thread(work, values).join();
  CHECK(cudaMemcpy(host.data(), copy, kBytes, cudaMemcpyDeviceToHost));
  CHECK(cudaFree(copy));
  CHECK(cudaFree(values));
  std::printf("%g\n", host.back());
}
