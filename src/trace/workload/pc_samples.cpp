#include "trace/workload/pc_samples.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/kernel_name.h"
#include "trace/names.h"

namespace waveprof::trace {
namespace {

constexpr uint32_t kUsualWaveSize = 64;

std::string stall_reason(std::string_view name) {
  constexpr std::string_view kAmdPrefix = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";
  return std::string(name.substr(name.starts_with(kAmdPrefix) ? kAmdPrefix.size() : 0));
}

void add_sample(const Catalog& catalog, const PcSample& sample, SampleCounts& sum) {
  const uint64_t count = std::max<uint64_t>(sample.count, 1);
  sum.total += count;
  if (sample.exec_mask != 0) {
    const uint32_t lanes = catalog[sample.device].wave_size;
    sum.with_lanes += count;
    sum.active_lane_shares += static_cast<double>(count * std::popcount(sample.exec_mask)) /
                              (lanes != 0 ? lanes : kUsualWaveSize);
  }
  if ((sample.flags & PcSample::kIssued) != 0) {
    sum.issued += count;
  } else if (is_set(sample.stall_reason)) {
    sum.stalled += count;
    sum.stall_reasons[stall_reason(catalog[sample.stall_reason])] += count;
  }
}

}  // namespace

void SampleCounts::add(const SampleCounts& other) {
  total += other.total;
  issued += other.issued;
  stalled += other.stalled;
  with_lanes += other.with_lanes;
  active_lane_shares += other.active_lane_shares;
  for (const auto& [reason, count] : other.stall_reasons) stall_reasons[reason] += count;
}

std::vector<std::pair<std::string, uint64_t>> SampleCounts::main_stalls(size_t most) const {
  std::vector<std::pair<std::string, uint64_t>> reasons(stall_reasons.begin(), stall_reasons.end());
  std::stable_sort(reasons.begin(), reasons.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  reasons.resize(std::min(reasons.size(), most));
  return reasons;
}

void SampleTally::on_pc_samples(std::span<const PcSample> rows) {
  for (const PcSample& sample : rows) {
    const bool names_its_kernel = is_set(catalog_[sample.instruction].symbol);
    const uint64_t dispatch = names_its_kernel ? 0 : sample.dispatch;
    add_sample(catalog_, sample, of_device_[sample.device][{sample.instruction, dispatch}]);
  }
}

std::vector<DeviceId> SampleTally::devices() const {
  std::vector<DeviceId> devices;
  devices.reserve(of_device_.size());
  for (const auto& [device, counts] : of_device_) devices.push_back(device);
  return devices;
}

SampledKernels SampleTally::by_kernel(std::span<const Kernel> kernels,
                                      std::span<const DeviceId> devices) const {
  std::map<std::pair<ProcessId, uint64_t>, StringId> names;
  for (size_t i = 0; i < kernels.size() && !of_device_.empty(); ++i)
    names[{catalog_[kernels[i].device].process, kernels[i].dispatch}] = kernels[i].name;

  using Place = std::tuple<uint64_t, uint64_t, std::string_view, std::string_view>;
  const auto place_of = [this](const Instruction& instruction) {
    return Place{catalog_[instruction.code_object].number, instruction.offset,
                 catalog_[instruction.text], catalog_[instruction.source]};
  };
  SampledKernels sampled;
  std::map<SampledKernel*, std::map<Place, SampleCounts>> sums;
  std::map<SymbolId, SampledKernel*> of_symbol;
  for (const auto& [device, of_instruction] : of_device_) {
    if (std::find(devices.begin(), devices.end(), device) == devices.end()) continue;
    for (const auto& [key, counts] : of_instruction) {
      const Instruction& instruction = catalog_[key.first];
      const StringId name = is_set(instruction.symbol)
                                ? catalog_[instruction.symbol].name
                                : names[{catalog_[device].process, key.second}];
      SampledKernel& kernel =
          sampled[is_set(name) ? readable_kernel_name(catalog_[name]) : "(unknown kernel)"];
      kernel.architecture = catalog_[catalog_[device].architecture];
      if (is_set(instruction.symbol)) of_symbol[instruction.symbol] = &kernel;
      sums[&kernel][place_of(instruction)].add(counts);
    }
  }
  for (const Instruction& instruction : catalog_.all<Instruction>()) {
    const auto kernel = of_symbol.find(instruction.symbol);
    if (kernel != of_symbol.end()) sums[kernel->second].try_emplace(place_of(instruction));
  }
  for (const auto& [kernel, instructions] : sums) {
    for (const auto& [place, counts] : instructions) {
      const auto& [code_object, offset, text, source] = place;
      (counts.total > 0 ? kernel->instructions : kernel->unsampled)
          .push_back({code_object, offset, std::string(text), std::string(source), counts});
    }
  }
  return sampled;
}

}  // namespace waveprof::trace
