// Compiles and runs kernels of our own. CUDA's driver API and HIP's module API differ only in
// their names, so one class serves both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "launch/gpu/vendor.h"
#include "launch/gpu/vendor_library.h"

namespace waveprof::launch {

class ComputeDevice {
 public:
  using Kernel = void*;
  using Address = uint64_t;

  ComputeDevice(model::Vendor vendor, const Gpu& gpu);
  ComputeDevice(const ComputeDevice&) = delete;
  ComputeDevice& operator=(const ComputeDevice&) = delete;
  ~ComputeDevice();

  // Compiles `source` for this GPU and loads it.
  void load(const std::string& source);
  Kernel find_kernel(const std::string& name) const;  // null when the source left it out
  // How many workgroups of `threads` fit one compute unit.
  int resident_groups(Kernel kernel, int threads) const;

  size_t free_bytes() const;
  // Memory that lasts as long as this object, with `word` in every four bytes.
  Address allocate(size_t bytes, uint32_t word);
  void copy_to_host(void* destination, Address source, size_t bytes) const;

  // Runs the kernel to its end and gives the seconds that it took on the GPU.
  double run(Kernel kernel, unsigned groups, unsigned threads, void** arguments) const;

 private:
  struct Name {
    const char* cuda;
    const char* hip;
  };

  template <class... Arguments>
  int try_call(Name name, Arguments... arguments) const;
  template <class... Arguments>
  void call(Name name, Arguments... arguments) const;

  bool cuda_;
  std::string architecture_;
  VendorLibrary runtime_;
  void* module_ = nullptr;
  void* start_ = nullptr;
  void* stop_ = nullptr;
  std::vector<Address> allocations_;
};

}  // namespace waveprof::launch
