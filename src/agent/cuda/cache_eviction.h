#pragma once

#include <cuda.h>

namespace waveprof::cuda {

// Empties the L2 cache of the program's data by reading a larger buffer through it, so that a
// kernel's memory traffic does not depend on what ran before. It belongs to the context that is
// current when it is made, and ends with that context.
class CacheEviction {
 public:
  explicit CacheEviction(CUdevice device);

  // Launches one kernel, and waits for it.
  void run();

 private:
  CUfunction kernel_ = nullptr;
  CUdeviceptr buffer_ = 0;
  unsigned blocks_ = 0;
};

}  // namespace waveprof::cuda
