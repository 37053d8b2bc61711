// What is said of operators' distance to their roofs, where no other rule knows the cause.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/operators/suspects.h"
#include "analysis/findings/rules.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr double kFarBelowRoof = 0.2;
// A shorter call is slow for its launch, whatever it does.
constexpr uint64_t kShortestCallNs = 20'000;
constexpr double kNearRoof = 0.7;
constexpr double kExcess = 2;

bool is_strided(const trace::Argument& input) {
  if (input.strides.size() != input.shape.size()) return false;
  int64_t dense = 1;
  for (size_t i = input.shape.size(); i-- > 0; dense *= input.shape[i]) {
    if (input.shape[i] > 1 && input.strides[i] != 0 && input.strides[i] != dense) return true;
  }
  return false;
}

std::string advice_on(const Label& label) {
  const OperatorWork& work = *label.work;
  switch (label.work_class) {
    case WorkClass::kGemm:
      return "Its shapes leave the matrix cores short of work. Use a larger batch, join products "
             "that share an input into one, or let torch.compile(mode=\"max-autotune\") try other "
             "kernels.";
    case WorkClass::kConvolution:
      return "Let the library search for a kernel (torch.backends.cudnn.benchmark = True), use "
             "channels_last, and make the channels of each group a multiple of 8.";
    case WorkClass::kAttention:
      return "Try the other fused kernels with torch.nn.attention.sdpa_kernel. The fastest need "
             "16 bits, a head width of 64 or 128, and is_causal=True in place of a mask.";
    case WorkClass::kEmbedding:
      return "Many lookups of the same rows, or very short rows, make it slow. Remove repeated "
             "indices first, or use EmbeddingBag or sparse=True where they fit.";
    case WorkClass::kFused:
      return "Let torch.compile(mode=\"max-autotune\") tune it, and give it contiguous inputs.";
    default:
      break;
  }
  const bool has_strided = std::ranges::any_of(work.arguments.inputs, is_strided);
  return fmt::format(
      "{}PyTorch's general kernel suits this shape badly. Compile that module with torch.compile, "
      "which writes one for it.",
      has_strided && label.work_class == WorkClass::kElementwise
          ? "Its inputs are not contiguous, as after a permute: avoid that if you can. Otherwise, "
          : "");
}

// Empty without counters.
std::string measured_sentence(const SteadyState& steady, const Suspects& suspects) {
  const Effort effort{.ns = static_cast<uint64_t>(suspects.ns), .usage = suspects.usage};
  const std::optional<double> bytes = effort.measured_bytes();
  if (!bytes) return "";
  return fmt::format(" It moves {}, where its inputs and outputs are {}, with {}.",
                     steady.bytes(*bytes), format_bytes(suspects.bytes / steady.turns()),
                     describe(suspects.usage));
}

}  // namespace

// Only where the DRAM is the limit does it matter how often the data is read.
void find_excess_traffic(const SteadyState& steady, Explained& explained) {
  std::map<std::string_view, Suspects> by_name;
  for (const OperatorTotal& total : steady.operators) {
    const double roof_ns = total.roof_ns(total.flops_peak());
    const Limit limit = limit_of(total.usage);
    if (roof_ns == 0 || limit.kind != Limit::Kind::kMemory || limit.busiest != GpuQuantity::kDram ||
        total.effort().measured_bytes() < kExcess * total.demand().bytes ||
        explained.contains(total.label->operation)) {
      continue;
    }
    const double saved_ns = static_cast<double>(total.ns) - roof_ns / kReachableShare.likely;
    by_name.try_emplace(total.label->operator_name, steady)
        .first->second.add(total, {0, saved_ns / 2, saved_ns});
  }
  for (const auto& [name, suspects] : by_name) {
    if (!suspects.is_noteworthy()) continue;
    suspects.raise(
        {.rule = "excess-traffic",
         .title = fmt::format("{} moves far more bytes than it needs to", brief_name(name)),
         .evidence = fmt::format("It takes {}{}.{} The largest is {}.",
                                 steady.time_and_share(suspects.ns), suspects.places.in_words(),
                                 measured_sentence(steady, suspects), suspects.name_largest()),
         .advice = steady.advice(
             "Its kernels pass over the data several times, or use only part of each sector that "
             "they fetch. Give it contiguous inputs, with the dimension that it works along last.",
             {.pytorch =
                  "Or compile that module with torch.compile, which writes a kernel for it."}),
         .subject = std::string(name)},
        explained);
  }
}

void find_slow_operators(const SteadyState& steady, Explained& explained) {
  std::map<std::string_view, Suspects> by_name;
  for (const OperatorTotal& total : steady.operators) {
    const double roof_ns = total.roof_ns(total.flops_peak());
    if (roof_ns == 0 || roof_ns > kFarBelowRoof * total.ns ||
        total.ns < kShortestCallNs * total.calls || explained.contains(total.label->operation)) {
      continue;
    }
    // With no cause known, it may stay as it is or become a good kernel.
    const auto ns = static_cast<double>(total.ns);
    const double good_ns = roof_ns / kReachableShare.likely;
    by_name.try_emplace(total.label->operator_name, steady)
        .first->second.add(total, {0, (ns - good_ns) / 2, ns - good_ns});
  }
  for (const auto& [name, suspects] : by_name) {
    if (!suspects.is_noteworthy()) continue;
    const Label& largest = suspects.largest();
    suspects.raise(
        {.rule = "slow-operator",
         .title = fmt::format("{} runs far below its roof", brief_name(name)),
         .evidence = fmt::format("It takes {}{}, where its FLOPs and bytes need {}: {} of its "
                                 "roof.{} The largest is {}.",
                                 steady.time_and_share(suspects.ns), suspects.places.in_words(),
                                 steady.time(suspects.roof_ns),
                                 format_percent(suspects.roof_ns / suspects.ns),
                                 measured_sentence(steady, suspects), suspects.name_largest()),
         .advice = steady.framework == Framework::kPyTorch
                       ? advice_on(largest)
                       : "Its kernel suits this shape badly. Give each call more work, or round "
                         "its sizes up to multiples of 8.",
         .subject = std::string(name)},
        explained);
  }
}

std::string describe_nearness_to_roofs(const SteadyState& steady) {
  Effort all;
  std::map<std::string_view, Effort> by_name;
  for (const OperatorTotal& total : steady.operators) {
    all += total.effort();
    by_name[total.label->operator_name] += total.effort();
  }
  if (!all.is_mostly_roofed()) return "";
  const double nearness = 1.0 * all.roof_ns / all.roofed_ns;
  const std::string text = fmt::format(
      "The GPU computes for {} of {}, at {}, and its operators reach {} of their roofs. ",
      format_percent(1.0 * steady.split.compute_ns / steady.window_ns),
      steady.steps > 0 ? "a step" : "the time", format_flop_rate(all.flops / steady.window_ns),
      format_percent(nearness));
  if (nearness >= kNearRoof) {
    return text + "That is near the peak: only less work or a narrower type would gain much.";
  }
  const auto& [name, most] = *std::ranges::max_element(
      by_name, {}, [](const auto& each) { return each.second.roofed_ns - each.second.roof_ns; });
  return text + fmt::format("The most time above a roof is in {}, which reaches {}.",
                            brief_name(name), format_percent(1.0 * most.roof_ns / most.roofed_ns));
}

}  // namespace waveprof::analysis
