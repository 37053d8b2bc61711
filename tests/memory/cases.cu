// Plain CUDA programs with planted memory faults, and a healthy one. usage: cases NAME
// A comment "planted: NAME" marks the line that the analysis must name.
#include <cstdlib>
#include <string>

namespace {

constexpr size_t kMegabyte = 1 << 20;
constexpr int kSteps = 40;

__global__ void relax(float* field) {
  for (int i = 0; i < 2000; ++i) field[threadIdx.x] = field[threadIdx.x] * 0.5F + 1;
}

__global__ void exchange(float* field, float* halo) {
  halo[threadIdx.x] = field[threadIdx.x];
}

float* allocate(size_t bytes) {
  float* buffer = nullptr;
  if (cudaMalloc(&buffer, bytes) != cudaSuccess) std::abort();
  return buffer;
}

void run_step(float* field, float* halo) {
  relax<<<1, 256>>>(field);
  exchange<<<1, 256>>>(field, halo);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string name = argv[1];
  float* fields[12];
  for (float*& field : fields) field = allocate(16 * kMegabyte);
  for (int step = 0; step < kSteps; ++step) {
    float* halo = nullptr;
    if (name == "c_pool_leak") {
      cudaMallocAsync(&halo, 2 * kMegabyte, nullptr);  // planted: c_pool_leak
    } else {
      halo = allocate(4 * kMegabyte);  // planted: c_leak
    }
    run_step(fields[0], halo);
    if (!name.ends_with("leak")) cudaFree(halo);
  }
  if (name == "c_too_large") allocate(size_t{1} << 40);  // planted: c_too_large
  cudaDeviceReset();
  cudaFree(allocate(100 * kMegabyte));
}
