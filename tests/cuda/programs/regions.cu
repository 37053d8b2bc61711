// Runs one kernel between cudaProfilerStart and Stop, and others before and after.
#include <cuda_profiler_api.h>

#include "check.cuh"

// Nearly every instruction is this multiply-add.
__device__ __forceinline__ void multiply_add(float* values, float factor) {
  float value = values[threadIdx.x];
#pragma unroll 64
  for (int i = 0; i < 16384; ++i) value = fmaf(value, factor, 1);  // the hot line
  values[threadIdx.x] = value;
}

__global__ void before(float* values, float factor) {
  multiply_add(values, factor);
}
__global__ void selected(float* values, float factor) {
  multiply_add(values, factor);
}
__global__ void after(float* values, float factor) {
  multiply_add(values, factor);
}

int main() {
  float* values = device_array<float>(256);
  before<<<1024, 256>>>(values, 0.5f);
  CHECK(cudaProfilerStart());
  selected<<<1024, 256>>>(values, 0.5f);
  CHECK(cudaProfilerStop());
  after<<<1024, 256>>>(values, 0.5f);
  CHECK(cudaDeviceSynchronize());
}
