// Five steps of a float GEMM, a batch of half ones with A transposed, and a kernel of its own.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include "check.cuh"

__global__ void clear(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

int main() {
  constexpr int kM = 4096;
  constexpr int kN = 2048;
  constexpr int kK = 1024;
  auto* a = device_array<float>(kM * kK);
  auto* b = device_array<float>(kK * kN);
  auto* c = device_array<float>(kM * kN);
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  const float one = 1;
  const float zero = 0;
  for (int step = 0; step < 5; ++step) {
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kM, kN, kK, &one, a, kM, b, kK, &zero, c, kM);
    cublasGemmStridedBatchedEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, 256, 128, 64, &one, a, CUDA_R_16F,
                               64, 256 * 64, b, CUDA_R_16F, 64, 64 * 128, &zero, c, CUDA_R_16F, 256,
                               256 * 128, 8, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    clear<<<1024, 256>>>(c);
    CHECK(cudaDeviceSynchronize());
  }
}
