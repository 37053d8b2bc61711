#include "formats/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "formats/amd/vocabulary.h"

namespace waveprof::formats {
namespace {

struct TrackKey {
  Track::Kind kind;
  uint32_t owner;  // a thread or a device
  bool is_queue = false;
  uint64_t number = 0;  // of the queue or stream
  StringId name{};

  auto operator<=>(const TrackKey&) const = default;
};

using SlicesByTrack = std::map<TrackKey, SpillVector<Slice>>;

template <class Row>
void gather(std::span<const Row> rows, SlicesByTrack& tracks, const auto& key_of) {
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const Time end = std::max(rows[i].start, rows[i].end);
    tracks[key_of(rows[i])].push_back({rows[i].start, end, Row::kTable, i});
  }
}

std::string track_name(const Catalog& catalog, const TrackKey& key) {
  if (key.kind == Track::Kind::kGpu) {
    const std::string name = fmt::format("{} {}", key.is_queue ? "Queue" : "Stream", key.number);
    return is_set(key.name) ? fmt::format("{} ({})", name, catalog[key.name]) : name;
  }
  const Thread& thread = catalog[ThreadId{key.owner}];
  std::string name =
      fmt::format("{} {}", is_set(thread.name) ? catalog[thread.name] : "Thread", thread.tid);
  if (key.kind == Track::Kind::kDetachedRanges) name += " start/stop ranges";
  if (key.kind == Track::Kind::kAllocations) name += " allocations";
  if (key.kind == Track::Kind::kOffCpu) name += " off CPU";
  return name;
}

// Finds the first lane that has room for a slice, without trying each: ranges that were never
// stopped can take a lane apiece. It is a binary tree over the end of each lane's innermost open
// slice, and a node has the earliest and the latest end below it.
class LaneFinder {
 public:
  explicit LaneFinder(bool may_nest) : may_nest_(may_nest) {}

  // Slices must come in the order of their starts.
  size_t place(const Slice& slice) {
    for (;;) {
      const size_t lane = first_candidate(slice);
      std::vector<Time>& open = open_ends_[lane];
      while (!open.empty() && open.back() <= slice.start) open.pop_back();
      const bool fits = open.empty() || (may_nest_ && slice.end <= open.back());
      if (fits) open.push_back(slice.end);
      update(lane);
      if (fits) return lane;
    }
  }

 private:
  struct Ends {
    Time earliest = 0;  // an unused lane has 0
    Time latest = 0;
  };

  // A lane whose innermost slice is over may still be blocked by one around that.
  size_t first_candidate(const Slice& slice) {
    const auto has_candidate = [&](size_t node) {
      return tree_[node].earliest <= slice.start || (may_nest_ && tree_[node].latest >= slice.end);
    };
    if (!has_candidate(1)) double_the_lanes();
    size_t node = 1;
    while (node < open_ends_.size()) node = has_candidate(2 * node) ? 2 * node : 2 * node + 1;
    return node - open_ends_.size();
  }

  void update(size_t lane) {
    size_t node = open_ends_.size() + lane;
    tree_[node] = {open_ends_[lane].back(), open_ends_[lane].back()};
    for (node /= 2; node > 0; node /= 2) {
      const Ends& left = tree_[2 * node];
      const Ends& right = tree_[2 * node + 1];
      tree_[node] = {std::min(left.earliest, right.earliest), std::max(left.latest, right.latest)};
    }
  }

  void double_the_lanes() {
    const size_t used = open_ends_.size();
    open_ends_.resize(2 * used);
    tree_.assign(4 * used, {});
    for (size_t lane = 0; lane < used; ++lane) update(lane);
  }

  bool may_nest_;
  std::vector<std::vector<Time>> open_ends_{1};    // by lane, from the outside in
  std::vector<Ends> tree_ = std::vector<Ends>(2);  // the root is 1, and the lanes are the last half
};

}  // namespace

std::vector<Lane> split_into_lanes(SpillVector<Slice> slices, bool may_nest) {
  // Of two equal slices the later one is the outer, since a range is recorded when it ends.
  std::sort(slices.begin(), slices.end(), [](const Slice& a, const Slice& b) {
    return std::tie(a.start, b.end, b.row) < std::tie(b.start, a.end, a.row);
  });
  std::vector<Lane> lanes;
  LaneFinder finder(may_nest);
  for (const Slice& slice : slices) {
    const size_t lane = finder.place(slice);
    if (lane == lanes.size()) lanes.emplace_back();
    lanes[lane].push_back(slice);
  }
  return lanes;
}

void walk_lane(const Lane& lane, const SliceVisitor& enter, const SliceVisitor& leave) {
  std::vector<const Slice*> open;
  for (const Slice& slice : lane) {
    for (; !open.empty() && open.back()->end <= slice.start; open.pop_back()) leave(*open.back());
    enter(slice);
    open.push_back(&slice);
  }
  for (; !open.empty(); open.pop_back()) leave(*open.back());
}

std::vector<Track> lay_out_tracks(const ProcessTrace& trace, const TimelineOptions& options) {
  using Kind = Track::Kind;
  const auto on_gpu = [&](const auto& row) -> TrackKey {
    if (options.group_by_queue || !is_set(row.stream)) {
      return {Kind::kGpu, index_of(row.device), true, row.queue};
    }
    const Stream& stream = trace.catalog[row.stream];
    return {Kind::kGpu, index_of(row.device), false, stream.number, stream.name};
  };
  SlicesByTrack slices;
  gather(trace.spans, slices, [](const Span& span) -> TrackKey {
    const bool detached = (span.flags & Span::kDetached) != 0;
    return {detached ? Kind::kDetachedRanges : Kind::kThread, index_of(span.thread)};
  });
  gather(trace.allocations, slices, [](const Allocation& row) -> TrackKey {
    return {Kind::kAllocations, index_of(row.thread)};
  });
  gather(trace.off_cpu, slices,
         [](const OffCpu& row) -> TrackKey { return {Kind::kOffCpu, index_of(row.thread)}; });
  gather(trace.kernels, slices, on_gpu);
  gather(trace.copies, slices, on_gpu);

  std::vector<Track> tracks;
  for (auto& [key, of_track] : slices) {
    const bool is_gpu = key.kind == Kind::kGpu;
    tracks.push_back({key.kind, ThreadId{is_gpu ? 0 : key.owner}, DeviceId{is_gpu ? key.owner : 0},
                      track_name(trace.catalog, key),
                      split_into_lanes(std::move(of_track), key.kind == Kind::kThread)});
  }
  return tracks;
}

std::string_view name_of(const ProcessTrace& trace, const Slice& slice) {
  if (slice.table == Table::kSpans) return trace.catalog[trace.spans[slice.row].name];
  if (slice.table == Table::kKernels) return trace.catalog[trace.kernels[slice.row].name];
  if (slice.table == Table::kCopies) return model::name_of(trace.copies[slice.row].kind);
  if (slice.table == Table::kAllocations) return operation_of(trace.allocations[slice.row]);
  return trace.off_cpu[slice.row].reason == OffCpu::Reason::kBlocked ? "blocked" : "preempted";
}

std::string_view category_of(const ProcessTrace& trace, const Slice& slice) {
  if (slice.table == Table::kKernels) return names_of(Group::kKernel).records;
  if (slice.table == Table::kCopies) return names_of(Group::kCopy).records;
  if (slice.table == Table::kAllocations) {
    return names_of(group_of(trace.allocations[slice.row])).records;
  }
  if (slice.table == Table::kOffCpu) return "off_cpu";
  const Domain domain = trace.spans[slice.row].domain;
  const Group group = group_of(domain);
  const bool is_amd = group < Group::kOtherApi && domain != Domain::kCudaRuntime &&
                      domain != Domain::kCudaDriver && domain != Domain::kNccl;
  return is_amd ? names_of(group).records : model::name_of(domain);
}

std::string device_title(const ProcessTrace& trace, DeviceId device, AgentIndex numbering) {
  if (!is_set(device)) return "GPU";
  const Agents agents(trace);
  const Agents::Agent& agent = agents.of(device);
  const std::string label = agent.label(numbering);
  return agent.product_name.empty() ? label : fmt::format("{} ({})", label, agent.product_name);
}

std::vector<Time> clock_shifts(std::span<const ProcessTrace> traces) {
  std::map<StringId, int64_t> host_offsets;
  int64_t least = INT64_MAX;
  for (const ProcessTrace& trace : traces) {
    const Process& process = trace.process();
    if (process.realtime_offset == 0) continue;
    least =
        std::min(least, host_offsets.emplace(process.host, process.realtime_offset).first->second);
  }
  std::vector<Time> shifts;
  for (const ProcessTrace& trace : traces) {
    const auto known = host_offsets.find(trace.process().host);
    shifts.push_back(known == host_offsets.end() ? 0 : static_cast<Time>(known->second) - least);
  }
  return shifts;
}

}  // namespace waveprof::formats
