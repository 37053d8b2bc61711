// What the CUDA examples share. Each has one planted problem, and runs without it when its
// argument is "fixed". Build one with: nvcc -O2 -arch=native -lineinfo NAME.cu -o NAME
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int kBlock = 256;

inline bool is_fixed(int argc, char** argv) {
  return argc > 1 && std::strcmp(argv[1], "fixed") == 0;
}

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline float* device_floats(size_t count) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  return data;
}

inline float* pinned_floats(size_t count) {
  float* data = nullptr;
  check(cudaMallocHost(&data, count * sizeof(float)));
  std::memset(data, 0, count * sizeof(float));
  return data;
}

// Ordinary work for the GPU, whose length `rounds` sets.
__global__ void relax(float* data, int rounds) {
  float& cell = data[blockIdx.x * blockDim.x + threadIdx.x];
  float value = cell;
  for (int round = 0; round < rounds; ++round) value = value * 0.999f + 0.001f;
  cell = value;
}
