#pragma once

#include "trace/passes/counter_pivot.h"
#include "trace/workload/open_workload.h"

namespace waveprof::trace {

// Gathers what makes a trace a workload: its kernels, counters and PC samples. It can listen while
// the trace is read for something else.
class KernelDetail : public Sink {
 public:
  explicit KernelDetail(const Catalog& catalog)
      : catalog_(catalog), counters_(catalog), samples_(catalog) {}

  bool wants(Table table) const override;
  void on_rows(Table table, const std::byte* rows, size_t count) override;

  // For a source whose passes are apart. `head` has what is known from elsewhere.
  OpenWorkload as_workload(Workload head) const;
  // For one whose passes are joined: a workload for each kind of GPU with counters or samples.
  std::vector<OpenWorkload> by_chip(const std::string& path) const;

 private:
  OpenWorkload assemble(Workload head, std::vector<Pass> passes,
                        std::span<const DeviceId> sampled_devices) const;

  const Catalog& catalog_;
  CounterPivot counters_;
  SampleTally samples_;
};

// The driver's names for a device's attributes, and those of sysinfo.csv.
inline constexpr std::pair<std::string_view, const char*> kDeviceAttributes[] = {
    {"device_id", "gpu_chip_id"},
    {"num_xcc", "num_xcd"},
    {"num_shader_banks", "se_per_gpu"},
    {"simd_per_cu", "simd_per_cu"},
};
inline constexpr std::pair<uint32_t Device::*, const char*> kDeviceNumbers[] = {
    {&Device::compute_units, "cu_per_gpu"},
    {&Device::wave_size, "wave_size"},
    {&Device::max_waves_per_unit, "max_waves_per_cu"},
    {&Device::clock_mhz, "max_sclk"},
};

}  // namespace waveprof::trace
