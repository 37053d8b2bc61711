#include "analysis/metrics/hotspots.h"

#include <algorithm>
#include <bit>

#include "analysis/metrics/study.h"
#include "base/kernel_name.h"
#include "formats/input.h"

namespace waveprof::metrics {
namespace {

using model::InstructionId;
using model::PcSample;

constexpr uint32_t kUsualWaveSize = 64;

std::string stall_reason(std::string_view name) {
  constexpr std::string_view kAmdPrefix = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";
  return std::string(name.substr(name.starts_with(kAmdPrefix) ? kAmdPrefix.size() : 0));
}

// Samples can come before their kernels, so they are first added up by dispatch.
class SampleCollector : public model::Sink {
 public:
  using Dispatch = std::pair<model::ProcessId, uint64_t>;

  bool wants(model::Table table) const override {
    return table == model::Table::kKernels || table == model::Table::kPcSamples;
  }

  void on_kernels(std::span<const model::Kernel> rows) override {
    for (const model::Kernel& kernel : rows) names[dispatch_of(kernel)] = kernel.name;
  }

  void on_pc_samples(std::span<const PcSample> rows) override {
    for (const PcSample& sample : rows) {
      const bool names_its_kernel = is_set(catalog[sample.instruction].symbol);
      add(sample,
          counts[{sample.instruction, names_its_kernel ? Dispatch() : dispatch_of(sample)}]);
    }
  }

  model::Catalog catalog;
  std::map<Dispatch, model::StringId> names;
  std::map<std::pair<InstructionId, Dispatch>, SampleCounts> counts;

 private:
  Dispatch dispatch_of(const auto& row) const {
    return {catalog[row.device].process, row.dispatch};
  }

  void add(const PcSample& sample, SampleCounts& sum) const {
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
};

template <class Item>
void sort_by_samples(std::vector<Item>& items) {
  std::stable_sort(items.begin(), items.end(),
                   [](const Item& a, const Item& b) { return a.samples.total > b.samples.total; });
}

// Processes that ran the same code share its rows.
using InstructionKey = std::tuple<uint64_t, uint64_t, std::string_view, std::string_view>;
using KernelSamples = std::map<InstructionKey, SampleCounts>;

KernelHotspots summarize_kernel(std::string_view name, const KernelSamples& samples) {
  KernelHotspots kernel{std::string(name)};
  std::map<std::string_view, SampleCounts> lines;
  for (const auto& [key, counts] : samples) {
    const auto& [code_object, offset, text, source] = key;
    kernel.instructions.push_back(
        {code_object, offset, std::string(text), std::string(source), counts});
    kernel.samples.add(counts);
    lines[source].add(counts);
  }
  if (lines.size() > 1 || !lines.contains("")) {
    for (const auto& [source, counts] : lines)
      kernel.lines.push_back({std::string(source), counts});
  }
  sort_by_samples(kernel.instructions);
  sort_by_samples(kernel.lines);
  return kernel;
}

void keep_selected(std::vector<KernelHotspots>& kernels, const Study& study) {
  const Selection& filters = study.options.selection;
  if (filters.kernels.empty() && filters.dispatches.empty() && filters.gpus.empty() &&
      filters.operators.empty()) {
    return;
  }
  std::set<std::string> names;
  for (const TopKernel& kernel : study.kernels) {
    if (kernel.selected) names.insert(kernel.name);
  }
  std::erase_if(kernels,
                [&](const KernelHotspots& kernel) { return !names.contains(kernel.name); });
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

std::vector<KernelHotspots> find_hotspots(const Study& study) {
  if (study.workload.sample_paths.empty()) return {};
  SampleCollector collected;
  model::Catalog& catalog = collected.catalog;
  formats::Inputs(study.workload.sample_paths).read(catalog, collected);

  std::map<std::string, KernelSamples> by_kernel;
  for (const auto& [place, counts] : collected.counts) {
    const model::Instruction& instruction = catalog[place.first];
    const model::StringId name = is_set(instruction.symbol) ? catalog[instruction.symbol].name
                                                            : collected.names[place.second];
    const InstructionKey key = {catalog[instruction.code_object].number, instruction.offset,
                                catalog[instruction.text], catalog[instruction.source]};
    by_kernel[is_set(name) ? readable_kernel_name(catalog[name]) : "(unknown kernel)"][key].add(
        counts);
  }
  std::vector<KernelHotspots> kernels;
  kernels.reserve(by_kernel.size());
  for (const auto& [name, samples] : by_kernel) kernels.push_back(summarize_kernel(name, samples));
  keep_selected(kernels, study);
  sort_by_samples(kernels);
  return kernels;
}

}  // namespace waveprof::metrics
