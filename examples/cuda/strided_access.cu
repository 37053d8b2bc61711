// Problem: neighbouring threads touch cells that are a row apart. Fix: let them share a row.
// Counters show it: waveprof profile -n strided -- ./strided_access
#include "example.cuh"

constexpr int kSide = 1 << 13;

__global__ void brighten(float* image, int thread_step, int block_step) {
  image[(blockIdx.x * blockDim.x + threadIdx.x) * thread_step + blockIdx.y * block_step] += 1;
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float* image = device_floats(kSide * kSide);
  brighten<<<dim3(kSide / kBlock, kSide), kBlock>>>(image, fixed ? 1 : kSide, fixed ? kSide : 1);
  check(cudaDeviceSynchronize());
}
