// Problem: a warp reads a column of a shared tile, which lies in one bank. Fix: pad the rows.
// Counters show it: waveprof profile -n conflicts -- ./bank_conflicts
#include "example.cuh"

constexpr int kSide = 32;
constexpr int kTiles = 1 << 13;

template <int kPadding>
__global__ void sum_columns(float* data) {
  __shared__ float tile[kSide][kSide + kPadding];
  float& cell = data[(blockIdx.x * kSide + threadIdx.y) * kSide + threadIdx.x];
  tile[threadIdx.y][threadIdx.x] = cell;
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kSide; ++i) sum += tile[threadIdx.x][(threadIdx.y + i) % kSide] * i;
  cell = sum;
}

int main(int argc, char** argv) {
  const auto kernel = is_fixed(argc, argv) ? sum_columns<1> : sum_columns<0>;
  kernel<<<kTiles, dim3(kSide, kSide)>>>(device_floats(kTiles * kSide * kSide));
  check(cudaDeviceSynchronize());
}
