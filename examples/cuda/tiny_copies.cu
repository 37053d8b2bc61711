// Problem: a table is copied one row at a time. Fix: copy it whole.
#include "example.cuh"

constexpr int kCells = 1 << 20;
constexpr int kRows = 128;
constexpr int kRowFloats = 64;

int main(int argc, char** argv) {
  const int rows_per_copy = is_fixed(argc, argv) ? kRows : 1;
  const float* table = pinned_floats(kRows * kRowFloats);
  float* data = device_floats(kCells);
  for (int step = 0; step < 30; ++step) {
    for (int row = 0; row < kRows; row += rows_per_copy) {
      check(cudaMemcpyAsync(data + row * kRowFloats, table + row * kRowFloats,
                            rows_per_copy * kRowFloats * sizeof(float), cudaMemcpyHostToDevice));
    }
    relax<<<kCells / kBlock, kBlock>>>(data, 6000);
  }
  check(cudaDeviceSynchronize());
}
