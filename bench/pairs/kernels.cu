// Kernels with a problem, and their fixes.
//
// usage: kernels time NAME[-fixed]...   prints the median nanoseconds of each
//        kernels once NAME...           launches each once, for a profiler
#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "../../examples/cuda/example.cuh"

constexpr int kTile = 32;
constexpr int kSide = 1 << 13;
constexpr int kCells = kSide * kSide;

__device__ int cell_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

template <int kPadding>
__global__ void column_sums(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + kPadding];
  const int cell = (blockIdx.x * kTile + threadIdx.y) * kTile + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = in[cell];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kTile; ++i) sum += tile[threadIdx.x][(threadIdx.y + i) % kTile] * i;
  out[cell] = sum;
}

template <int kPadding>
__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + kPadding];
  for (int row = threadIdx.y; row < kTile; row += blockDim.y) {
    tile[row][threadIdx.x] =
        in[(blockIdx.y * kTile + row) * kSide + blockIdx.x * kTile + threadIdx.x];
  }
  __syncthreads();
  for (int row = threadIdx.y; row < kTile; row += blockDim.y) {
    out[(blockIdx.x * kTile + row) * kSide + blockIdx.y * kTile + threadIdx.x] =
        tile[threadIdx.x][row];
  }
}

// A decoy: memory limits it either way.
template <int kStride>
__global__ void staged_copy(const float4* in, float4* out) {
  __shared__ float stage[kBlock * 4];
  float4 value = in[cell_index()];
  stage[threadIdx.x * kStride] = value.x;
  __syncthreads();
  value.y += stage[(threadIdx.x ^ 1) * kStride];
  out[cell_index()] = value;
}

__global__ void brighten(float* image, int thread_step, int block_step) {
  image[cell_index() * thread_step + blockIdx.y * block_step] += 1;
}

// With a stride of 8, each particle is a structure of which two members are used.
__global__ void move_particles(float* positions, const float* speeds, int stride) {
  positions[cell_index() * stride] += speeds[cell_index() * stride];
}

// A thread for each row, of a matrix that is stored by rows or by columns.
__global__ void row_norms(const float* matrix, float* norms, int row_step, int column_step) {
  float sum = 0;
  for (int column = 0; column < 256; ++column) {
    const float value = matrix[cell_index() * row_step + column * column_step];
    sum += value * value;
  }
  norms[cell_index()] = sum;
}

template <class Real>
__global__ void logistic_map(float* data) {
  Real value = data[cell_index()];
  for (int round = 0; round < 256; ++round) value = Real(3.7) * value * (1 - value);
  data[cell_index()] = value;
}

// Literals without an f make each step a double's.
template <class Real>
__global__ void damped_waves(float* data) {
  float value = data[cell_index()];
  for (int round = 0; round < 16; ++round) value = Real(0.5) * exp(Real(-0.3) * value) + Real(0.1);
  data[cell_index()] = value;
}

// A decoy: memory limits it either way.
template <class Real>
__global__ void to_kelvin(const float4* in, float4* out) {
  const auto convert = [](float value) -> float { return value * Real(0.5556) + Real(255.37); };
  const float4 value = in[cell_index()];
  out[cell_index()] = {convert(value.x), convert(value.y), convert(value.z), convert(value.w)};
}

__global__ void scale(float* data, int count) {
  for (int i = cell_index(); i < count; i += gridDim.x * blockDim.x) data[i] *= 2;
}

__global__ void sines(float* data, int count) {
  for (int i = cell_index(); i < count; i += gridDim.x * blockDim.x) {
    float value = data[i];
    for (int round = 0; round < 16; ++round) value = sinf(value + round);
    data[i] = value;
  }
}

using Launch = std::function<void(bool fixed)>;

std::map<std::string, Launch> launches(float* a, float* b) {
  auto* const a4 = reinterpret_cast<float4*>(a);
  auto* const b4 = reinterpret_cast<float4*>(b);
  constexpr int kBlocks = kCells / kBlock;
  return {
      {"column_sums",
       [=](bool fixed) {
         (fixed ? column_sums<1> : column_sums<0>)<<<1 << 13, dim3(kTile, kTile)>>>(a, b);
       }},
      {"transpose",
       [=](bool fixed) {
         const dim3 tiles(kSide / kTile, kSide / kTile);
         (fixed ? transpose<1> : transpose<0>)<<<tiles, dim3(kTile, 8)>>>(a, b);
       }},
      {"staged_copy",
       [=](bool fixed) {
         (fixed ? staged_copy<1> : staged_copy<4>)<<<kBlocks / 2, kBlock>>>(a4, b4);
       }},
      {"brighten",
       [=](bool fixed) {
         const dim3 blocks(kSide / kBlock, kSide);
         brighten<<<blocks, kBlock>>>(a, fixed ? 1 : kSide, fixed ? kSide : 1);
       }},
      {"move_particles",
       [=](bool fixed) { move_particles<<<kBlocks / 4, kBlock>>>(a, b, fixed ? 1 : 8); }},
      {"row_norms",
       [=](bool fixed) {
         constexpr int kRows = kCells / 256;
         row_norms<<<kRows / kBlock, kBlock>>>(a, b, fixed ? 1 : 256, fixed ? kRows : 1);
       }},
      {"logistic_map",
       [=](bool fixed) {
         (fixed ? logistic_map<float> : logistic_map<double>)<<<kBlocks / 4, kBlock>>>(a);
       }},
      {"damped_waves",
       [=](bool fixed) {
         (fixed ? damped_waves<float> : damped_waves<double>)<<<kBlocks / 4, kBlock>>>(a);
       }},
      {"to_kelvin",
       [=](bool fixed) {
         (fixed ? to_kelvin<float> : to_kelvin<double>)<<<kBlocks / 2, kBlock>>>(a4, b4);
       }},
      {"scale", [=](bool fixed) { scale<<<fixed ? 4096 : 8, kBlock>>>(a, 1 << 22); }},
      {"sines", [=](bool fixed) { sines<<<fixed ? 4096 : 48, kBlock * 2>>>(a, 1 << 23); }},
  };
}

float median_milliseconds(const Launch& launch, bool fixed) {
  cudaEvent_t start;
  cudaEvent_t end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> times(51);
  for (float& time : times) {
    launch(fixed);  // so that the GPU does not wait for the next launch
    check(cudaEventRecord(start));
    launch(fixed);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  float* const a = device_floats(2 * kCells);
  float* const b = device_floats(2 * kCells);
  const std::map<std::string, Launch> all = launches(a, b);
  for (const std::string name : std::vector(argv + 2, argv + argc)) {
    check(cudaMemset(a, 0, 2 * kCells * sizeof *a));
    const size_t dash = name.find('-');
    const Launch& launch = all.at(name.substr(0, dash));
    if (std::strcmp(argv[1], "once") == 0) {
      launch(false);
    } else {
      std::printf("%.0f\n", 1e6 * median_milliseconds(launch, dash != std::string::npos));
    }
    check(cudaDeviceSynchronize());
  }
}
