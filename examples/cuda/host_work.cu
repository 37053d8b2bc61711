// Problem: the GPU waits while the host rebuilds a table that never changes. Fix: build it once.
#include <cmath>

#include "example.cuh"

constexpr int kCells = 1 << 19;

[[gnu::noinline]] void build_table(float* table) {
  for (int i = 0; i < kCells; ++i) table[i] = std::sin(i * 0.001f) * std::exp(-i * 1e-6f);
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float* table = pinned_floats(kCells);
  float* data = device_floats(kCells);
  for (int step = 0; step < 50; ++step) {
    if (step == 0 || !fixed) build_table(table);
    check(cudaMemcpyAsync(data, table, kCells * sizeof(float), cudaMemcpyHostToDevice));
    relax<<<kCells / kBlock, kBlock>>>(data, 40000);
  }
  check(cudaDeviceSynchronize());
}
