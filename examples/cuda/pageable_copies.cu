// Problem: batches are copied from pageable memory. Fix: pin it.
#include <vector>

#include "example.cuh"

constexpr int kCells = 1 << 23;

int main(int argc, char** argv) {
  std::vector<float> pageable(kCells);
  const float* batch = is_fixed(argc, argv) ? pinned_floats(kCells) : pageable.data();
  float* data = device_floats(kCells);
  for (int step = 0; step < 40; ++step) {
    check(cudaMemcpyAsync(data, batch, kCells * sizeof(float), cudaMemcpyHostToDevice));
    relax<<<kCells / kBlock, kBlock>>>(data, 3000);
  }
  check(cudaDeviceSynchronize());
}
