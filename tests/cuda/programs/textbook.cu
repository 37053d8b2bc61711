// usage: textbook [ROUNDS [triad]]
// Kernels whose bytes and FLOPs follow from arithmetic, each with a different limit.
#include "check.cuh"

constexpr int kElements = 1 << 26;  // 256 MiB an array, several times the L2 cache
constexpr int kOrder = 2048;
constexpr int kTile = 128;
constexpr int kDepth = 16;
constexpr int kPatch = 8;  // each thread of the tiled product makes kPatch x kPatch results
constexpr int kConflictBlocks = 1024;
constexpr int kConflictReads = 1024;

__global__ void triad(float* a, const float* b, const float* c, float scale) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = b[i] + scale * c[i];
}

__global__ void gemm_naive(float* c, const float* a, const float* b) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < kOrder; ++k) sum += a[row * kOrder + k] * b[k * kOrder + column];
  c[row * kOrder + column] = sum;
}

// A thread's rows and columns come in runs of four, half a tile apart, which suits the banks.
__device__ int spread(int thread, int i) {
  return i / 4 * (kTile / 2) + thread * 4 + i % 4;
}

__global__ void __launch_bounds__(256, 2) gemm_tiled(float* c, const float* a, const float* b) {
  __shared__ __align__(16) float a_tile[kDepth][kTile + 4];
  __shared__ __align__(16) float b_tile[kDepth][kTile];
  const int row = blockIdx.y * kTile;
  const int column = blockIdx.x * kTile;
  const int x = threadIdx.x % 16;
  const int y = threadIdx.x / 16;
  float sums[kPatch][kPatch] = {};
  for (int start = 0; start < kOrder; start += kDepth) {
    for (int i = 0; i < kTile; i += 16) {
      a_tile[x][y + i] = a[(row + y + i) * kOrder + start + x];
      b_tile[y][x + i] = b[(start + y) * kOrder + column + x + i];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      for (int i = 0; i < kPatch; ++i) {
        for (int j = 0; j < kPatch; ++j) {
          sums[i][j] += a_tile[k][spread(y, i)] * b_tile[k][spread(x, j)];
        }
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kPatch; ++i) {
    for (int j = 0; j < kPatch; ++j) {
      c[(row + spread(y, i)) * kOrder + column + spread(x, j)] = sums[i][j];
    }
  }
}

// All 32 lanes of a warp read different words of one bank.
__global__ void bank_conflicts(float* out) {
  __shared__ volatile float table[32][32];
  table[threadIdx.x / 32][threadIdx.x % 32] = threadIdx.x;
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kConflictReads; ++i) sum += table[threadIdx.x % 32][i % 32];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 1;
  const bool triad_only = argc > 2;
  float* a = device_array<float>(kElements);
  float* b = device_array<float>(kElements);
  float* c = device_array<float>(kElements);
  for (int round = 0; round < rounds; ++round) {
    triad<<<kElements / 256, 256>>>(a, b, c, 3);
    if (triad_only) continue;
    gemm_naive<<<dim3(kOrder / 16, kOrder / 16), dim3(16, 16)>>>(a, b, c);
    gemm_tiled<<<dim3(kOrder / kTile, kOrder / kTile), 256>>>(a, b, c);
    bank_conflicts<<<kConflictBlocks, 1024>>>(a);
  }
  CHECK(cudaDeviceSynchronize());
}
