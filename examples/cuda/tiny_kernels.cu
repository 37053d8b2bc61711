// Problem: each kernel is over before the next can be launched. Fix: replay them as a graph.
#include "example.cuh"

constexpr int kCells = 1 << 16;
constexpr int kSteps = 40;
constexpr int kKernelsPerStep = 100;

int main(int argc, char** argv) {
  float* data = device_floats(kCells);
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  const auto step = [&] {
    for (int i = 0; i < kKernelsPerStep; ++i)
      relax<<<kCells / kBlock, kBlock, 0, stream>>>(data, 1);
  };

  if (is_fixed(argc, argv)) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    for (int i = 0; i < kSteps; ++i) check(cudaGraphLaunch(replay, stream));
  } else {
    for (int i = 0; i < kSteps; ++i) step();
  }
  check(cudaDeviceSynchronize());
}
