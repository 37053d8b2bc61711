// Problem: scratch memory is allocated and freed in every step. Fix: keep it.
#include "example.cuh"

constexpr int kCells = 1 << 20;
constexpr int kScratchCells = 1 << 26;

int main(int argc, char** argv) {
  float* kept = is_fixed(argc, argv) ? device_floats(kScratchCells) : nullptr;
  for (int step = 0; step < 100; ++step) {
    float* scratch = kept != nullptr ? kept : device_floats(kScratchCells);
    relax<<<kCells / kBlock, kBlock>>>(scratch, 3000);
    if (scratch != kept) check(cudaFree(scratch));
  }
  check(cudaDeviceSynchronize());
}
