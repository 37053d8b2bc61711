#include "analysis/metrics/study.h"

#include <algorithm>

#include "analysis/metrics/counter_needs.h"
#include "analysis/metrics/data_checks.h"
#include "analysis/metrics/facts.h"
#include "analysis/metrics/kernel_verdict.h"
#include "analysis/metrics/selection.h"
#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

using Depth = StudyOptions::Depth;

void add_counters_block(Catalogue& catalogue, const std::set<std::string>& counters) {
  if (counters.empty()) return;
  Table table{1, "Recorded Counters"};
  for (const std::string& counter : counters) {
    const std::string name = "counter." + to_lower(counter);
    catalogue.metrics[name] = {
        name, "", "A counter as it was recorded", {Formula::Kind::kCounter, counter}};
    table.rows.push_back({counter, name, false, static_cast<int>(table.rows.size())});
  }
  const auto later = std::find_if(catalogue.blocks.begin(), catalogue.blocks.end(),
                                  [](const Block& block) { return block.id >= kCountersBlock; });
  catalogue.blocks.insert(later, {kCountersBlock, "counters", table.title, {table}});
}

// Without -b, those that the profile collected. Another release may have numbered them otherwise.
std::vector<Block> choose_blocks(const Study& study, const formats::ProfileOptions& profile) {
  if (!study.options.blocks.empty()) return select_blocks(study.catalogue, study.options.blocks);
  if (profile.blocks.empty()) return study.catalogue.blocks;
  std::vector<std::string> filters = {"0", "1"};
  filters.insert(filters.end(), profile.blocks.begin(), profile.blocks.end());
  for (const Block& block : study.catalogue.blocks) {
    if (block.id == kUserBlock) filters.push_back(block.alias);
  }
  try {
    return select_blocks(study.catalogue, filters);
  } catch (const UsageError&) {
    return study.catalogue.blocks;
  }
}

std::vector<Block> choose_blocks_without_counters(const Study& study,
                                                  const formats::Workload& workload) {
  const Architecture any_chip;
  try {
    std::vector<Block> blocks = select_blocks(
        {.architecture = &any_chip, .blocks = blocks_without_metrics()}, study.options.blocks);
    if (!study.options.blocks.empty() || workload.has_samples) return blocks;
  } catch (const UsageError&) {
    fail("{} has no hardware counters, so it has only blocks 0, 1 and 21", workload.path);
  }
  fail("{} has no hardware counters or PC samples; collect them with 'waveprof profile'",
       workload.path);
}

CounterNames wanted_counters(const Study& study, bool with_blocks) {
  const Catalogue& catalogue = study.catalogue;
  ReadableColumns columns(catalogue);
  for (const std::string& name : verdict_inputs(catalogue)) columns.add(catalogue.at(name));
  for (const Caution& caution : catalogue.cautions) columns.add(caution.when);
  for (const auto& [name, metric] : catalogue.metrics) {
    const bool normalizes = name == "waves" || name == "cycles";
    if (normalizes || study.options.depth == Depth::kEverything) columns.add(metric);
  }
  if (with_blocks) columns.add(study.blocks);
  return columns.names();
}

CounterNames prepare_metrics(Study& study, formats::Workload& workload) {
  const std::set<std::string> corrected = apply_corrections(study.options.corrections, workload);
  if (study.options.depth == Depth::kDispatches) return {};
  if (!workload.has_counters) {
    study.blocks = choose_blocks_without_counters(study, workload);
    return {};
  }
  const Architecture& chip = identify_chip(workload);
  study.catalogue = load_catalogue(chip.name, study.options.user_metrics);
  add_counters_block(study.catalogue, workload.trace_counters);
  gather_facts(workload, chip, corrected, study);
  study.blocks = choose_blocks(study, workload.options);
  if (!chip.checked) {
    study.warnings.push_back(
        fmt::format("the metrics of {} have not been checked against a recording", chip.name));
  }
  // A trace has been read whole already.
  return wanted_counters(study,
                         study.options.depth != Depth::kOverview || !workload.is_profile_folder);
}

bool needs_samples(const Study& study) {
  using Samples = StudyOptions::Samples;
  if (study.options.samples != Samples::kIfShown) return study.options.samples == Samples::kAlways;
  return std::any_of(study.blocks.begin(), study.blocks.end(),
                     [](const Block& block) { return block.id == kPcSamplingBlock; });
}

}  // namespace

const TopKernel* Study::find_kernel(std::string_view name) const {
  const auto found = std::find_if(kernels.begin(), kernels.end(),
                                  [name](const TopKernel& kernel) { return kernel.name == name; });
  return found == kernels.end() ? nullptr : &*found;
}

RowList Study::measured(const RowList& dispatch_rows) const {
  RowList kept = dispatch_rows;
  std::erase_if(kept, [&](uint32_t row) { return workload.dispatches.rows[row].lacks_passes; });
  return kept;
}

double Study::nanoseconds_per_time_unit() const {
  const std::string& unit = options.time_unit;
  return unit == "s" ? 1e9 : unit == "ms" ? 1e6 : unit == "us" ? 1e3 : 1;
}

Study make_study(trace::OpenWorkload opened, const StudyOptions& options) {
  Study study{options};
  opened.read_dispatches(prepare_metrics(study, opened.workload));
  if (needs_samples(study)) opened.read_samples();
  study.workload = std::move(opened.workload);
  study.samples = std::move(opened.samples);
  study.warnings.insert(study.warnings.end(), study.workload.notes.begin(),
                        study.workload.notes.end());
  if (study.workload.dispatches.rows.empty()) return study;
  select_dispatches(study);
  if (study.has_metrics()) check_data(study);
  return study;
}

}  // namespace waveprof::metrics
