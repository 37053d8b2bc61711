// The finding for collectives that no computation hides.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/rules.h"
#include "analysis/operators/collectives.h"
#include "analysis/operators/wording.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

// Below this, a collective's time is its latency.
constexpr uint64_t kSmallMessageBytes = 1 << 20;
// Any link between GPUs, and any cluster's network, is faster.
constexpr double kSlowBusBytesPerSecond = 10e9;
// A trace does not show which results are needed at once, so this is anything from none to all.
constexpr Estimate kHiddenShare{0, 0.5, 1};

std::string describe(const CollectiveRow& row, const SteadyState& steady) {
  std::string text = fmt::format(" The most is {}: {}", row.name, steady.count(row.calls, "call"));
  if (row.bytes > 0) text += " of " + format_bytes(row.bytes);
  if (row.ranks > 0) text += " among " + format_counted(row.ranks, "rank");
  text += fmt::format(", {} each", format_duration(row.quickest_ns));
  if (const double rate = row.bus_bytes_per_second(); rate > 0) {
    text += fmt::format(", a bus rate of {}/s", format_bytes(rate));
  }
  return text;
}

std::string advice_on(const CollectiveRow& row, bool is_in_backward, const SteadyState& steady) {
  if (row.bytes > 0 && row.bytes < kSmallMessageBytes) {
    return steady.advice(
        "Messages this small cost their latency and the wait for the slowest rank. Send fewer, "
        "larger ones, or start them early and wait later.",
        {.pytorch = "In PyTorch, that is async_op=True."});
  }
  const double rate = row.bus_bytes_per_second();
  std::string advice;
  if (rate > 0 && rate < kSlowBusBytesPerSecond) {
    advice =
        "That is slow for any link: either this rank waits for a slower one, which the "
        "traces of all ranks together show, or the transport is wrong, which NCCL_DEBUG=INFO "
        "shows. ";
  }
  if (row.name == "all_reduce" && is_in_backward) {
    return fmt::format(
        "{}Reduce less often (gradient accumulation under no_sync()){}, or lower bucket_cap_mb so "
        "that more of it overlaps the backward pass.",
        advice, row.dtype == "float32" ? ", reduce in bfloat16 (bf16_compress_hook)" : "");
  }
  return steady.advice(
      advice +
          "Send less: a narrower type, or more work between calls. Or start it earlier on its own "
          "stream, and compute meanwhile.",
      {.pytorch = "In PyTorch, that is async_op=True or, with FSDP, prefetching.",
       .jax = "XLA does that with --xla_gpu_enable_latency_hiding_scheduler=true in XLA_FLAGS."});
}

// The rank that comes last waits for nobody. What the others wait beyond that is imbalance, which
// has its own finding.
double exposed_without_waiting(const SteadyState& steady) {
  double least_share = 1;
  size_t ranks = 0;
  for (const WorkLane* lane : steady.lanes) {
    const BusySplit& split = lane->steady_split;
    if (split.communication_ns == 0) continue;
    ++ranks;
    least_share =
        std::min(least_share, 1.0 * split.communication_ns / steady.split.communication_ns);
  }
  return least_share * static_cast<double>(ranks * steady.split.communication_ns);
}

}  // namespace

void find_exposed_communication(const SteadyState& steady) {
  const auto exposed_ns = static_cast<double>(steady.split.communication_ns);
  if (!steady.is_noteworthy(exposed_ns)) return;
  const double cost = exposed_without_waiting(steady);
  if (!steady.is_noteworthy(cost)) return;
  std::vector<LabelTotal> totals;
  uint64_t all_ns = 0;
  uint64_t backward_ns = 0;
  bool is_rccl = false;
  Places places;
  for (const LabelTotal& total : steady.totals) {
    const Label& label = steady.labels[total.label];
    if (label.work_class != WorkClass::kCommunication) continue;
    totals.push_back(total);
    all_ns += total.ns;
    backward_ns += label.is_backward ? total.ns : 0;
    is_rccl |= steady.labels.catalog()[label.chip].vendor == model::Vendor::kAmd;
    // The backward pass reduces a bucket wherever it happens to fill up.
    if (!label.is_backward) places.add(*label.site, total.ns);
  }
  const std::vector<CollectiveRow> rows = collectives_in(steady.labels, totals);
  const CollectiveRow& most = *std::ranges::max_element(rows, {}, &CollectiveRow::ns);
  const bool is_in_backward = 2 * backward_ns > all_ns;
  const std::string least = cost < (1 - kNoteworthyShare) * exposed_ns
                                ? "; on the rank that waits least, for " + steady.time(cost)
                                : "";
  steady.add(cost, {.rule = "exposed-communication",
                    .title = "The GPU computes nothing while it communicates",
                    .evidence = fmt::format(
                        "Collectives ({}) take {}, and for {} no other kernel runs{}.{}{}.",
                        is_rccl ? "RCCL" : "NCCL", steady.time(static_cast<double>(all_ns)),
                        steady.time_and_share(exposed_ns), least, describe(most, steady),
                        is_in_backward ? ", in the backward pass" : places.in_words()),
                    .advice = advice_on(most, is_in_backward, steady),
                    .subject = most.name,
                    .instance = steady.instance_of(is_collective),
                    .change = overlapped(steady.labels, is_collective, kHiddenShare)});
}

}  // namespace waveprof::analysis
