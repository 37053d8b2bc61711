// Problem: an array that is indexed at run time lives in local memory. Fix: unroll the loop over
// it, so that it stays in registers.
#include "example.cuh"

constexpr int kCells = 1 << 20;
constexpr int kTaps = 32;

template <int kUnroll>
__global__ void filter(float* data, int rounds) {
  float& cell = data[blockIdx.x * blockDim.x + threadIdx.x];
  float taps[kTaps];
  for (int i = 0; i < kTaps; ++i) taps[i] = cell + i;
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll kUnroll
    for (int i = 0; i < kTaps; ++i) sum = taps[i] = taps[i] * 0.5f + sum * 0.25f;
  }
  cell = sum;
}

int main(int argc, char** argv) {
  const auto kernel = is_fixed(argc, argv) ? filter<kTaps> : filter<1>;
  float* data = device_floats(kCells);
  for (int step = 0; step < 20; ++step) kernel<<<kCells / kBlock, kBlock>>>(data, 50);
  check(cudaDeviceSynchronize());
}
