#include "analysis/metrics/hotspots.h"

#include <algorithm>

#include "analysis/metrics/study.h"

namespace waveprof::metrics {
namespace {

template <class Item>
void sort_by_samples(std::vector<Item>& items) {
  std::stable_sort(items.begin(), items.end(),
                   [](const Item& a, const Item& b) { return a.samples.total > b.samples.total; });
}

KernelHotspots summarize_kernel(const std::string& name, const trace::SampledKernel& sampled) {
  KernelHotspots kernel{.name = name,
                        .instructions = sampled.instructions,
                        .architecture = sampled.architecture,
                        .unsampled = sampled.unsampled};
  std::map<std::string_view, SampleCounts> lines;
  for (const InstructionHotspot& instruction : sampled.instructions) {
    kernel.samples.add(instruction.samples);
    lines[instruction.source].add(instruction.samples);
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

std::vector<KernelHotspots> find_hotspots(const Study& study) {
  std::vector<KernelHotspots> kernels;
  kernels.reserve(study.samples.size());
  for (const auto& [name, sampled] : study.samples)
    kernels.push_back(summarize_kernel(name, sampled));
  keep_selected(kernels, study);
  sort_by_samples(kernels);
  return kernels;
}

}  // namespace waveprof::metrics
