// Each step has a long kernel on one stream and a short one on another, which wait for each other
// through events. With the argument "graph", a graph with the same branches is replayed instead.
#include <cstring>

#include "check.cuh"

__device__ void spin(int microseconds) {
  const auto now = [] {
    unsigned long long ns = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
  };
  for (const auto start = now(); now() - start < 1000ULL * microseconds;) continue;
}

__global__ void first() {
  spin(200);
}
__global__ void long_branch() {
  spin(1000);
}
__global__ void short_branch() {
  spin(600);
}
__global__ void last() {
  spin(200);
}

int main(int argc, char** argv) {
  cudaStream_t main_stream;
  cudaStream_t side_stream;
  cudaEvent_t forked;
  cudaEvent_t joined;
  CHECK(cudaStreamCreateWithFlags(&main_stream, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&side_stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
  const auto launch_step = [&] {
    first<<<1, 1, 0, main_stream>>>();
    CHECK(cudaEventRecord(forked, main_stream));
    CHECK(cudaStreamWaitEvent(side_stream, forked));
    long_branch<<<1, 1, 0, main_stream>>>();
    short_branch<<<1, 1, 0, side_stream>>>();
    CHECK(cudaEventRecord(joined, side_stream));
    CHECK(cudaStreamWaitEvent(main_stream, joined));
    last<<<1, 1, 0, main_stream>>>();
  };
  cudaGraphExec_t replay = nullptr;
  if (argc > 1 && std::strcmp(argv[1], "graph") == 0) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
    launch_step();
    CHECK(cudaStreamEndCapture(main_stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
  }
  for (int step = 0; step < 20; ++step) {
    if (replay != nullptr) {
      CHECK(cudaGraphLaunch(replay, main_stream));
    } else {
      launch_step();
    }
    CHECK(cudaStreamSynchronize(main_stream));
  }
}
