// Problem: the host waits for every kernel before it prepares the next. Fix: wait once, at the end.
#include <chrono>

#include "example.cuh"

constexpr int kCells = 1 << 20;

void update_schedule() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(40);
  while (std::chrono::steady_clock::now() < end) continue;
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float* data = device_floats(kCells);
  for (int step = 0; step < 400; ++step) {
    update_schedule();
    relax<<<kCells / kBlock, kBlock>>>(data, 3000);
    if (!fixed) check(cudaDeviceSynchronize());
  }
  check(cudaDeviceSynchronize());
}
