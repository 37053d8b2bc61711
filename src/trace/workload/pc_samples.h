// PC samples, added up by kernel and instruction, for either vendor.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/sink.h"

namespace waveprof::trace {

struct SampleCounts {
  uint64_t total = 0;
  // Host-trap samples say neither of these.
  uint64_t issued = 0;
  uint64_t stalled = 0;
  std::map<std::string, uint64_t> stall_reasons;  // of those that did not issue
  // NVIDIA's samples have no mask of lanes.
  uint64_t with_lanes = 0;
  double active_lane_shares = 0;  // added up

  void add(const SampleCounts& other);
  // The commonest reasons, with their counts.
  std::vector<std::pair<std::string, uint64_t>> main_stalls(size_t most) const;
};

struct SampledInstruction {
  uint64_t code_object = 0;
  uint64_t offset = 0;
  std::string text;
  std::string source;  // "file:line", or ""
  SampleCounts samples;
};

struct SampledKernel {
  std::string architecture;  // such as "gfx942", or ""
  std::vector<SampledInstruction> instructions;
  std::vector<SampledInstruction> unsampled;  // the others that the recording has
};

// By the kernel's name as people write it. Processes that ran the same code share its rows.
using SampledKernels = std::map<std::string, SampledKernel>;

class SampleTally : public model::Sink {
 public:
  explicit SampleTally(const model::Catalog& catalog) : catalog_(catalog) {}

  bool wants(model::Table table) const override { return table == model::Table::kPcSamples; }
  void on_pc_samples(std::span<const model::PcSample> rows) override;

  // Those that have samples.
  std::vector<model::DeviceId> devices() const;
  // The samples of these devices. `kernels` gives a name to those whose instruction has none.
  SampledKernels by_kernel(std::span<const model::Kernel> kernels,
                           std::span<const model::DeviceId> devices) const;

 private:
  // Samples can come before their kernels, so they are first added up by dispatch.
  using Counts = std::map<std::pair<model::InstructionId, uint64_t>, SampleCounts>;

  const model::Catalog& catalog_;
  std::map<model::DeviceId, Counts> of_device_;
};

}  // namespace waveprof::trace
