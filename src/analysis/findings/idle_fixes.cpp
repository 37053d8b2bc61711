#include "analysis/findings/idle_fixes.h"

namespace waveprof::analysis {
namespace {

// Of PCIe 3, 4 and 5, in bytes a nanosecond.
constexpr Estimate kAnyHostLink{12, 25, 55};
// Of the link's rate, as large copies from pinned memory reach it.
constexpr Estimate kPinnedShare{0.6, 0.8, 0.9};

struct Copies {
  double ns = 0;
  double bytes = 0;
};

std::map<LabelId, Copies> copies_of_kind(const SteadyState& steady, WorkKind kind) {
  std::map<LabelId, Copies> copies;
  for (const WorkLane* lane : steady.lanes) {
    lane->for_steady_work([&](const GpuWork& work) {
      if (work.kind != kind) return;
      copies[work.label()].ns += static_cast<double>(work.ns());
      copies[work.label()].bytes += work.size;
    });
  }
  return copies;
}

// A label may have copies of several kinds, so only those that take `ns` change.
Estimate left_of(const SteadyState& steady, LabelId label, double ns, Estimate left) {
  double whole_ns = 0;
  for (const LabelTotal& total : steady.totals) {
    if (total.label == label) whole_ns += static_cast<double>(total.ns);
  }
  return (left.rest() * (ns / whole_ns)).rest();
}

// Values that stay on the GPU need no copy, nor the calls around it.
void drop_tiny_copies(const SteadyState& steady, Estimate left, Change& change) {
  for (const auto& [label, copies] : copies_of_kind(steady, WorkKind::kTinyCopy)) {
    const Estimate of_label = left_of(steady, label, copies.ns, left);
    change.of_label[label] = {.gpu = of_label, .launches = of_label, .is_awaited = false};
  }
}

}  // namespace

Change with_graphs(const SteadyState& steady) {
  Change change = replayed_as_graphs(steady.labels);
  // torch.compile leaves the optimizer out, though a graph that is captured by hand need not.
  for (auto& [label, left] : change.of_label) {
    if (steady.labels[label].is_in_optimizer) left.host = left.gaps = {1, 1, left.host.good};
  }
  return change;
}

Change with_fused_graph_nodes(const SteadyState& steady) {
  Change change;
  for (const LabelTotal& total : steady.totals) change.of_label[total.label].gaps = {1, 0.5, 0};
  return change;
}

Change without_waits(const SteadyState& steady) {
  Change change;
  change.of(CallKind::kSynchronization) = {.time = 0, .wait = false};
  drop_tiny_copies(steady, {1, 0.3, 0}, change);
  return change;
}

Change with_packed_copies(const SteadyState& steady) {
  Change change;
  drop_tiny_copies(steady, {0.2, 0.02, 0}, change);
  return change;
}

Change with_pinned_copies(const SteadyState& steady) {
  Change change;
  for (const auto& [label, copies] : copies_of_kind(steady, WorkKind::kPageableCopy)) {
    const Peaks* peaks = steady.labels.peaks_of(steady.labels[label]);
    const Estimate rate = peaks != nullptr ? kPinnedShare * peaks->host_link : kAnyHostLink;
    const auto left_at = [&, &copies = copies](double each) {
      return std::min(copies.bytes / each / copies.ns, 1.0);
    };
    change.of_label[label] = {.gpu = left_of(steady, label, copies.ns, rate.map(left_at))};
  }
  // The small inputs get non_blocking=True along with the large. The host still needs its results.
  for (const LabelTotal& total : steady.totals) {
    const std::string_view direction = steady.labels.catalog()[steady.labels[total.label].kernel];
    if (direction == name_of(model::CopyKind::kHostToDevice)) {
      change.of_label[total.label].is_awaited = false;
    }
  }
  return change;
}

Change with_copies_ahead(const SteadyState& steady) {
  const auto crosses_the_bus = [](const Label& label) { return label.engine == Engine::kHostCopy; };
  Change change = overlapped(steady.labels, crosses_the_bus, {0, 1, 1});
  for (auto& [label, left] : change.of_label) left.is_awaited = false;
  change.of(CallKind::kCopy).time = {0.5, 0, 0};
  return change;
}

// A trace does not show how much of the data could stay on the GPU.
Change with_fewer_bytes(const SteadyState& steady) {
  Change change;
  for (const LabelTotal& total : steady.totals) {
    if (steady.labels[total.label].engine != Engine::kHostCopy) continue;
    change.of_label[total.label].gpu = {1, 0.5, 0};
  }
  return change;
}

Change without_allocations(const SteadyState& /*steady*/) {
  Change change;
  change.of(CallKind::kAllocation) = {.time = {0.1, 0, 0}, .wait = false};
  return change;
}

Change without_host_work(ThreadIntervals times, double share) {
  for (auto& [thread, intervals] : times) merge_intervals(intervals);
  // Some of it may have to stay where it is.
  return {.host_work = {{std::move(times), {1 - share / 2, 1 - share, 0}}}};
}

}  // namespace waveprof::analysis
