#include "analysis/digest/track_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/digest/subjects.h"
#include "trace/link/launches.h"

namespace waveprof::analysis {
namespace {

using model::index_of;
using Role = TrackGroup::Role;

constexpr size_t kMostRowsOfLane = 256;
// A thread without ranges or calls is idle below this share of the samples.
constexpr double kLeastBusyShare = 0.02;

// A group, with what its place among the others depends on.
struct Owner {
  TrackGroup group;
  model::ProcessId process{};
  uint32_t number = 0;  // a GPU's index, or a thread's id
  bool has_api_calls = false;
  bool has_spans = false;
  uint64_t samples = 0;
};

std::string process_label(const model::Process& process) {
  if ((process.flags & model::Process::kRanked) != 0) return fmt::format("rank {}", process.rank);
  return fmt::format("process {}", process.pid);
}

std::string track_title(const model::Catalog& catalog, const LaneKey& key) {
  constexpr std::string_view kTitles[] = {"",       "Ranges",    "Ranges", "Kokkos",  "Functions",
                                          "Python", "Operators", "API",    "Samples", "Off CPU"};
  if (key.kind != TrackKind::kStream) return std::string(kTitles[index_of(key.kind)]);
  const model::Stream& stream = catalog[model::StreamId{key.number}];
  return is_set(stream.name) ? std::string(catalog[stream.name])
                             : fmt::format("Stream {}", stream.number);
}

// Each slice goes into the first row that is free, so that what is nested comes below.
void add_rows(Track& track, std::vector<Slice> slices, uint64_t& omitted_events) {
  const auto overlaps = [](const Slice& a, const Slice& b) { return b.start < a.end; };
  if (std::ranges::adjacent_find(slices, overlaps) == slices.end()) {
    return track.rows.push_back(std::move(slices));
  }
  const size_t first = track.rows.size();
  for (const Slice& slice : slices) {
    size_t row = first;
    while (row < track.rows.size() && overlaps(track.rows[row].back(), slice)) ++row;
    if (row == first + kMostRowsOfLane) {
      omitted_events += slice.events;
      continue;
    }
    if (row == track.rows.size()) track.rows.emplace_back();
    track.rows[row].push_back(slice);
  }
}

Owner owner_of(const model::Catalog& catalog, const LaneKey& key, CurveTracks& curves) {
  if (key.kind == TrackKind::kStream) {
    const model::DeviceId id{key.owner};
    const model::Device& device = catalog[id];
    const std::string title =
        fmt::format("GPU {}{}{}, {}", device.index, is_set(device.name) ? " " : "",
                    catalog[device.name], process_label(catalog[device.process]));
    return {{Role::kGpu, title, {}, curves.of_gpu(id)}, device.process, device.index};
  }
  const model::Thread& thread = catalog[model::ThreadId{key.owner}];
  const std::string title =
      fmt::format("Thread {}{}{}, {}", thread.tid, is_set(thread.name) ? " " : "",
                  catalog[thread.name], process_label(catalog[thread.process]));
  return {{Role::kThread, title}, thread.process, thread.tid};
}

void note_activity(Owner& owner, const EventLane& lane, Interval steady) {
  const auto counts = [&](const Slice& slice) {
    return steady.length() == 0 || (slice.end >= steady.start && slice.start <= steady.end);
  };
  const TrackKind kind = lane.key.kind;
  if (kind == TrackKind::kSamples) {
    for (const Slice& slice : lane.slices) owner.samples += counts(slice) ? slice.events : 0;
  } else if (kind == TrackKind::kStream ||
             (kind != TrackKind::kOffCpu && std::ranges::any_of(lane.slices, counts))) {
    owner.has_spans = true;
    owner.has_api_calls |= kind == TrackKind::kApi;
  }
}

std::vector<Owner> group_lanes(const model::Catalog& catalog, std::vector<EventLane> lanes,
                               CurveTracks& curves, Timeline& timeline) {
  const auto owner_key = [](const LaneKey& key) {
    return std::pair(key.kind != TrackKind::kStream, key.owner);
  };
  std::ranges::sort(
      lanes, {}, [&](const EventLane& lane) { return std::pair(owner_key(lane.key), lane.key); });
  std::vector<Owner> owners;
  for (size_t i = 0; i < lanes.size(); ++i) {
    const LaneKey& key = lanes[i].key;
    const bool is_new_owner = i == 0 || owner_key(key) != owner_key(lanes[i - 1].key);
    if (is_new_owner) owners.push_back(owner_of(catalog, key, curves));
    std::vector<Track>& tracks = owners.back().group.tracks;
    std::string title = track_title(catalog, key);
    if (is_new_owner || key.kind == TrackKind::kStream || title != tracks.back().title) {
      tracks.push_back({std::move(title)});
    }
    note_activity(owners.back(), lanes[i], timeline.steady);
    add_rows(tracks.back(), std::move(lanes[i].slices), timeline.omitted_events);
  }
  return owners;
}

void put_busiest_streams_first(std::vector<Track>& tracks) {
  std::multimap<uint64_t, Track, std::greater<>> by_time;
  for (Track& track : tracks) {
    uint64_t busy_ns = 0;
    for (const Slice& slice : track.rows[0]) busy_ns += slice.busy_ns();
    by_time.emplace(busy_ns, std::move(track));
  }
  tracks.clear();
  for (auto& [busy_ns, track] : by_time) tracks.push_back(std::move(track));
}

void put_in_order(const model::Catalog& catalog, std::vector<Owner>& owners) {
  uint64_t samples = 0;
  for (const Owner& owner : owners) samples += owner.samples;
  for (Owner& owner : owners) {
    if (owner.group.role == Role::kGpu) put_busiest_streams_first(owner.group.tracks);
    if (!owner.has_spans && 1.0 * owner.samples <= kLeastBusyShare * samples) {
      owner.group.role = Role::kIdleThread;
    }
  }
  std::ranges::stable_sort(owners, {}, [&](const Owner& owner) {
    const model::Process& process = catalog[owner.process];
    return std::tuple(owner.group.role, !owner.has_api_calls, !owner.has_spans, process.rank,
                      process.pid, owner.process, owner.number);
  });
}

void for_each_slice(const TrackGroup& group, const auto& visit) {
  for (const Track& track : group.tracks) {
    for (const SliceRow& row : track.rows) std::ranges::for_each(row, visit);
  }
}

// By the rule of the linker, whose result names only the thread.
std::vector<uint32_t> find_launches(const std::vector<Owner>& owners) {
  std::map<model::ProcessId, trace::ProcessLaunches> calls;
  uint32_t number = 0;
  for (const Owner& owner : owners) {
    trace::ProcessLaunches& of_process = calls[owner.process];
    for_each_slice(owner.group, [&](const Slice& slice) {
      ++number;
      if (owner.group.role == Role::kGpu || slice.correlation() == 0) return;
      of_process.add({slice.start, slice.end, slice.correlation()}, trace::SpanId{number});
    });
  }
  std::vector<uint32_t> launches;
  for (const Owner& owner : owners) {
    if (owner.group.role != Role::kGpu) break;
    trace::ProcessLaunches& of_process = calls[owner.process];
    for_each_slice(owner.group, [&](const Slice& slice) {
      const trace::Launch* launch =
          slice.correlation() == 0 ? nullptr : of_process.find(slice.correlation(), slice.start);
      launches.push_back(launch == nullptr ? 0 : index_of(launch->span));
    });
  }
  return launches;
}

}  // namespace

void lay_out_tracks(const model::Catalog& catalog, std::vector<EventLane> lanes,
                    CurveTracks& curves, Timeline& timeline) {
  std::vector<Owner> owners = group_lanes(catalog, std::move(lanes), curves, timeline);
  put_in_order(catalog, owners);
  timeline.launches = find_launches(owners);
  for (Owner& owner : owners) {
    owner.group.subjects = subjects_of_process(catalog, owner.process);
    timeline.groups.push_back(std::move(owner.group));
  }
  for (auto& [process, tracks] : curves.sensors()) {
    const std::string of = is_set(process) ? " of " + process_label(catalog[process]) : "";
    timeline.groups.push_back({Role::kSensors, "Sensors" + of, {}, std::move(tracks)});
  }
}

}  // namespace waveprof::analysis
