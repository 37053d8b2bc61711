#include <algorithm>
#include <map>

#include "analysis/profile/call_forest.h"

namespace waveprof::analysis {
namespace {

using Kind = Component::Kind;
using model::Sample;

constexpr std::string_view kWallEvent = "wall";

// Samples of the same thread and stack are added up first, so that each stack is walked once.
using StackTotals = std::map<std::pair<model::ThreadId, model::StackId>, Moments>;

Profile profile_stacks(const model::Catalog& catalog, const StackTotals& totals,
                       const ProfileOptions& options, std::string name, std::string description,
                       Kind kind) {
  CallForest forest(catalog, options);
  std::vector<std::string_view> path;
  for (const auto& [place, values] : totals) {
    for (model::StackId stack = place.second; is_set(stack); stack = catalog[stack].parent) {
      path.push_back(catalog[catalog[catalog[stack].frame].function]);
    }
    if (path.empty()) path.emplace_back("[unknown]");
    for (CallForest::NodeId node = forest.root(place.first); !path.empty(); path.pop_back()) {
      node = forest.child(node, path.back());
      forest.add(node, values);
    }
  }
  return forest.profile(std::move(name), std::move(description), kind);
}

// Without a wall-time sampler, a sample stands for all the time since its thread's last one.
StackTotals time_between(const model::Trace& trace) {
  std::vector<Sample> samples = trace.samples;
  std::erase_if(samples, [](const Sample& sample) { return is_set(sample.event); });
  std::sort(samples.begin(), samples.end(), [](const Sample& a, const Sample& b) {
    return std::tie(a.thread, a.time) < std::tie(b.thread, b.time);
  });
  StackTotals totals;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const bool is_first = i == 0 || samples[i - 1].thread != sample.thread;
    totals[{sample.thread, sample.stack}].add(is_first ? sample.period * sample.count
                                                       : sample.time - samples[i - 1].time);
  }
  return totals;
}

// A flat profile in percent of each thread's samples.
Profile as_percentages(Profile profile) {
  profile.kind = Kind::kPercent;
  for (ProcessProfile& process : profile.processes) {
    for (ThreadProfile& thread : process.threads) {
      double all = 0;
      for (const ProfileRow& row : thread.rows) all += row.self;
      for (ProfileRow& row : thread.rows) {
        row.total *= 100 / all;
        row.self *= 100 / all;
        const uint64_t samples = row.calls.count;
        (row.calls = {}).add(row.total / samples, samples);
      }
    }
  }
  return profile;
}

}  // namespace

std::vector<Profile> profile_samples(const model::Trace& trace, const ProfileOptions& options) {
  const model::Catalog& catalog = trace.catalog;
  std::map<std::string_view, StackTotals> events;
  for (const Sample& sample : trace.samples) {
    if (sample.count == 0 || sample.period == 0) continue;
    events[catalog[sample.event]][{sample.thread, sample.stack}].add(sample.period, sample.count);
  }
  std::vector<Profile> profiles;
  const auto add = [&](const StackTotals& totals, const std::string& name,
                       const std::string& description, Kind kind) {
    profiles.push_back(profile_stacks(catalog, totals, options, name, description, kind));
  };
  for (const auto& [event, totals] : events) {
    if (event.empty()) {
      add(totals, "sampling_cpu_clock", "Sampled CPU time", Kind::kTime);
    } else if (event == kWallEvent) {
      add(totals, "sampling_wall_clock", "Sampled wall time", Kind::kTime);
    } else {
      const std::string name(event);
      add(totals, "sampling_" + name, "Sampled events of " + name, Kind::kCount);
    }
  }
  if (events.contains("") && !events.contains(kWallEvent)) {
    add(time_between(trace), "sampling_wall_clock", "Wall time between CPU-time samples",
        Kind::kTime);
  }
  if (events.empty()) return profiles;
  ProfileOptions flat = options;
  flat.shape = ProfileOptions::Shape::kFlat;
  profiles.push_back(
      as_percentages(profile_stacks(catalog, events.begin()->second, flat, "sampling_percent",
                                    "Share of the thread's samples", Kind::kCount)));
  return profiles;
}

}  // namespace waveprof::analysis
