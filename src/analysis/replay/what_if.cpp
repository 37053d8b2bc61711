#include "analysis/replay/what_if.h"

#include <algorithm>
#include <set>

#include "analysis/operators/wording.h"
#include "base/error.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/select/survey.h"

namespace waveprof::analysis {
namespace {

using Of = SpeedUp::Of;

constexpr std::string_view kNouns[] = {"kernel", "operator", "module"};
// So much of a kernel's time is starting and draining, which a faster GPU does not shorten.
constexpr double kFixedKernelNs = 2500;
// Libraries come nearer to the peaks of some GPUs than of others.
constexpr Estimate kEfficiencyError{1.25, 1, 0.8};

bool matches(const std::string& pattern, std::string_view name) {
  return !name.empty() && trace::fits(pattern, name);
}

class ChangeMaker {
 public:
  explicit ChangeMaker(const WorkLog& log) : labels_(log.labels), catalog_(labels_.catalog()) {
    const std::vector<const WorkLane*> lanes = log.lanes_that_matter();
    for (const WorkLane* lane : lanes) {
      std::ranges::copy(lane->steady_totals.all(), std::back_inserter(totals_));
      turns_ += lane->steps ? lane->steps->steady_count : 1;
      has_steps_ |= lane->steps.has_value();
    }
  }

  NamedChange result;

  void speed_up(const SpeedUp& asked) {
    Change change;
    std::set<std::string> names;
    uint64_t ns = 0;
    Usage usage;
    for (const LabelTotal& total : totals_) {
      const Label& label = labels_[total.label];
      if (!is_named(label, asked)) continue;
      change.of_label[total.label].gpu = 1 / asked.factor;
      names.insert(name_of(label, asked.of));
      ns += total.ns;
      usage += labels_.usage_of(total.label, total.ns);
    }
    const std::string_view noun = kNouns[static_cast<int>(asked.of)];
    if (names.empty()) fail("no {} matches '{}'; {}", noun, asked.pattern, list_longest(asked.of));
    result.change.add(change);
    result.parts.push_back(fmt::format("{} runs {:g} times as fast: {} with {} on the GPU",
                                       asked.pattern, asked.factor,
                                       format_counted(names.size(), noun), time(ns)));
    const Limit limit = limit_of(usage);
    if (!usage.stands_for(ns) || limit.busiest_share * asked.factor <= 1) return;
    result.notes.push_back(fmt::format(
        "{} keeps the {} {:.0f}% busy. To run more than {:.2f} times as fast, it must do less work "
        "there",
        asked.pattern, name_of_unit(limit.busiest), 100 * limit.busiest_share,
        1 / limit.busiest_share));
  }

  void drop_launch_cost() {
    result.change.add(replayed_as_graphs(labels_));
    result.parts.emplace_back("launching costs as little as in a graph");
  }

  void overlap_communication() {
    uint64_t ns = 0;
    for (const LabelTotal& total : totals_)
      ns += is_collective(labels_[total.label]) ? total.ns : 0;
    if (ns == 0) fail("there is no communication to overlap: no NCCL or RCCL kernel ran");
    result.change.add(overlapped(labels_, is_collective, 1));
    result.parts.push_back("nothing waits for the collectives, which take " + time(ns));
    result.notes.emplace_back("one rank is replayed, and predictions across ranks are unchecked");
  }

  void move_to(const std::string& gpu) {
    const std::optional<Peaks> other = peaks_of(gpu);
    if (!other)
      fail("the peaks of '{}' are not known; choose from {}", gpu, join(gpus_with_peaks(), ", "));
    std::map<Label::WorkKey, Estimate> left;
    for (const OperatorTotal& total : total_by_operator(labels_, totals_)) {
      left[total.label->work_key()] = left_on(*other, total);
    }
    Change change;
    for (const LabelTotal& total : totals_) {
      change.of_label[total.label].gpu = left[labels_[total.label].work_key()];
    }
    result.change.add(change);
    result.parts.push_back(fmt::format("it runs on {}, as near to its peaks as here", gpu));
    result.notes.emplace_back(
        "the host and the collectives stay as they are, and predictions for other GPUs are "
        "unchecked");
  }

 private:
  std::string time(uint64_t ns) const {
    return format_duration(1.0 * ns / turns_) + (has_steps_ ? " a step" : "");
  }

  std::string name_of(const Label& label, Of of) const {
    if (of == Of::kKernel) return readable_kernel_name(catalog_[label.kernel]);
    return of == Of::kOperator ? std::string(label.operator_name) : label.site->module;
  }

  // An operator has the work of those that it calls, and a module that of the modules inside it.
  bool is_named(const Label& label, const SpeedUp& asked) const {
    const std::string& pattern = asked.pattern;
    if (asked.of == Of::kKernel) {
      const std::string name = name_of(label, asked.of);
      return name.find(pattern) != std::string::npos || matches(pattern, name);
    }
    if (asked.of == Of::kModule) {
      const trace::Site& site = *label.site;
      return matches(pattern, site.module) || matches(pattern + ".*", site.module) ||
             matches(pattern, site.module_type) || matches(pattern, site.model);
    }
    for (auto id = label.operation; is_set(id); id = catalog_[id].parent) {
      const std::string_view name = catalog_[catalog_[id].name];
      if (matches(pattern, name) || matches("aten::" + pattern, name)) return true;
    }
    return false;
  }

  std::string list_longest(Of of) const {
    constexpr size_t kMostListed = 5;
    constexpr size_t kLongestName = 60;
    std::map<std::string, uint64_t> by_name;
    for (const LabelTotal& total : totals_) {
      const std::string name = name_of(labels_[total.label], of);
      if (!name.empty())
        by_name[of == Of::kModule ? without_layer_numbers(name) : name] += total.ns;
    }
    if (by_name.empty()) return "the input has none with work on a GPU";
    std::vector<std::pair<std::string, uint64_t>> ranked(by_name.begin(), by_name.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
    std::vector<std::string> names;
    for (const auto& [name, ns] : std::span(ranked).first(std::min(ranked.size(), kMostListed))) {
      names.push_back(shorten_name(without_signature(name), kLongestName));
    }
    return "the longest are " + join(names, ", ");
  }

  Estimate left_on(const Peaks& other, const OperatorTotal& total) const {
    const Label& label = *total.label;
    const Peaks* own = labels_.peaks_of(label);
    if (own == nullptr) {
      fail("the peaks of the recorded GPU, '{}', are not known",
           catalog_[catalog_[label.chip].name]);
    }
    if (label.work_class == WorkClass::kCommunication) return 1;
    if (label.engine == Engine::kHostCopy) {
      // Pageable copies are bound by the host.
      const double left = own->host_link / other.host_link;
      return {std::max(left, 1.0), std::max(left, 1.0), std::min(left, 1.0)};
    }
    const double fixed = std::min(kFixedKernelNs * total.pieces / total.ns, 1.0);
    const Estimate error = other == *own ? 1 : kEfficiencyError;
    return (ratio_of_roofs(*own, other, total) * error).map([&](double ratio) {
      return fixed + (1 - fixed) * ratio;
    });
  }

  static Estimate ratio_of_roofs(const Peaks& own, const Peaks& other, const OperatorTotal& total) {
    OperatorTotal moved = total;
    moved.peaks = &other;
    moved.uses_tf32 &= other.tf32 > 0;
    if (total.flops_peak() > 0 && moved.flops_peak() > 0 && total.demand().bytes > 0) {
      const auto roof_ns = [](const OperatorTotal& each) {
        return std::max(each.demand().flops / each.flops_peak(),
                        each.demand().bytes / each.peaks->memory);
      };
      return roof_ns(moved) / roof_ns(total);
    }
    // Without a model, either peak may be the one that counts.
    const bool multiplies = multiplies_matrices(total.label->work_class);
    const double of_memory = own.memory / other.memory;
    const double of_arithmetic =
        multiplies ? own.float16 / other.float16 : own.float32 / other.float32;
    // Counters tell which.
    const Limit limit = total.effort().is_measured() ? limit_of(total.usage) : Limit{};
    if (limit.kind == Limit::Kind::kMemory && limit.busiest == GpuQuantity::kDram) return of_memory;
    if (limit.kind == Limit::Kind::kCompute) {
      if (limit.busiest == GpuQuantity::kTensor) return own.float16 / other.float16;
      const bool is_float64 =
          limit.busiest == GpuQuantity::kFloat64 && own.float64 * other.float64 > 0;
      return is_float64 ? own.float64 / other.float64 : own.float32 / other.float32;
    }
    return {std::max(of_memory, of_arithmetic), multiplies ? of_arithmetic : of_memory,
            std::min(of_memory, of_arithmetic)};
  }

  const Labels& labels_;
  const model::Catalog& catalog_;
  std::vector<LabelTotal> totals_;  // of the steady state
  uint64_t turns_ = 0;              // steps, or GPUs without any
  bool has_steps_ = false;
};

}  // namespace

NamedChange change_for(const WhatIf& what_if, const WorkLog& log) {
  ChangeMaker maker(log);
  for (const SpeedUp& speed_up : what_if.speed_ups) maker.speed_up(speed_up);
  if (what_if.has_no_launch_cost) maker.drop_launch_cost();
  if (what_if.overlaps_communication) maker.overlap_communication();
  if (!what_if.gpu.empty()) maker.move_to(what_if.gpu);
  return std::move(maker.result);
}

}  // namespace waveprof::analysis
