// Problem: eight blocks do all the work, and most multiprocessors stay empty. Fix: a full grid.
#include "example.cuh"

constexpr int kCells = 1 << 24;

__global__ void scale(float* data) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCells; i += gridDim.x * blockDim.x) {
    data[i] *= 2;
  }
}

int main(int argc, char** argv) {
  const int blocks = is_fixed(argc, argv) ? 4096 : 8;
  float* data = device_floats(kCells);
  for (int step = 0; step < 20; ++step) scale<<<blocks, kBlock>>>(data);
  check(cudaDeviceSynchronize());
}
