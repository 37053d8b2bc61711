#include "analysis/findings/host_work.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/finding.h"
#include "analysis/summary/wait_site.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "model/wait_causes.h"

namespace waveprof::analysis {
namespace {

// The innermost frame of the best kind: the user's Python, any Python, the user's native code.
// Java and JavaScript rank as Python does.
model::FrameId frame_to_blame(const model::Catalog& catalog, model::StackId stack, Blame blame) {
  model::FrameId best{};
  int best_score = -1;
  for (; model::is_set(stack); stack = catalog[stack].parent) {
    const model::Frame& frame = catalog[catalog[stack].frame];
    const bool is_python = is_managed(frame);
    const bool is_wanted =
        (is_python && blame == Blame::kInnermostPython) || !is_system_code(catalog, frame);
    const int score = (is_python ? 2 : 0) + (is_wanted ? 1 : 0);
    if (score <= best_score) continue;
    best = catalog[stack].frame;
    best_score = score;
  }
  return best;
}

template <class Map>
auto largest_in(const Map& totals) {
  return *std::max_element(totals.begin(), totals.end(),
                           [](const auto& a, const auto& b) { return a.second < b.second; });
}

// Gives each moment of the intervals to the span that opened last among those open then. Returns
// the times at which none was.
std::vector<Interval> add_span_times(std::span<const HostSpan> spans,
                                     std::span<const Interval> intervals,
                                     std::map<model::StringId, uint64_t>& totals) {
  std::vector<Interval> uncovered;
  std::vector<const HostSpan*> open;
  auto next = spans.begin();
  for (const Interval& interval : intervals) {
    for (model::Time now = interval.start; now < interval.end;) {
      for (; next != spans.end() && next->start <= now; ++next) open.push_back(&*next);
      while (!open.empty() && open.back()->end <= now) open.pop_back();
      model::Time until = next != spans.end() ? std::min(interval.end, next->start) : interval.end;
      if (!open.empty()) {
        until = std::min(until, open.back()->end);
        totals[open.back()->name] += until - now;
      } else {
        uncovered.push_back({now, until});
      }
      now = until;
    }
  }
  return uncovered;
}

// The times of waits, by their stacks.
struct BlockedTimes {
  void add(const Activity& activity, model::ThreadId thread, std::span<const Interval> intervals) {
    for (const HostWait& wait : activity.of_thread[index_of(thread)].waits) {
      const uint64_t inside_ns = overlap(intervals, {wait.start, wait.end});
      if (inside_ns == 0) continue;
      const WaitSite& site = sites.of(wait.stack, wait.cause);
      if (site.has_no_work) continue;
      const double share = 1.0 * inside_ns / (wait.end - wait.start);
      const auto charged_ns = static_cast<uint64_t>(share * wait.nanoseconds);
      stacks[wait.stack] += charged_ns;
      ns += charged_ns;
      if (site.cause != model::wait_cause::kGil) continue;
      gil_ns += charged_ns;
      add_holders_samples(activity, wait, of_gil_holders);
    }
  }

  WaitSites sites;
  std::map<model::StackId, uint64_t> stacks;
  std::map<model::StackId, uint64_t> of_gil_holders;
  uint64_t ns = 0;
  uint64_t gil_ns = 0;
};

LeadingChore find_leading_chore(const model::Catalog& catalog,
                                const std::map<model::StackId, uint64_t>& stacks,
                                uint64_t total_ns) {
  std::map<const Chore*, std::map<model::StackId, uint64_t>> stacks_of;
  std::map<const Chore*, uint64_t> times;
  for (const auto& [stack, nanoseconds] : stacks) {
    const Chore* chore = chore_of(catalog, stack);
    stacks_of[chore][stack] = nanoseconds;
    times[chore] += nanoseconds;
  }
  const double in_one_function_ns = blame_code(catalog, stacks_of[nullptr]).share * times[nullptr];
  times.erase(nullptr);
  if (times.empty()) return {};
  const auto [chore, nanoseconds] = largest_in(times);
  if (nanoseconds < std::max(in_one_function_ns, kLeadingShare * total_ns)) return {};
  return {chore, 1.0 * nanoseconds / total_ns, blame_code(catalog, stacks_of[chore])};
}

}  // namespace

std::string place_of(const model::Catalog& catalog, model::FrameId id) {
  const model::Frame& frame = catalog[id];
  std::string name = brief_name(catalog[frame.function]);
  if (frame.line == 0) return name;
  return fmt::format("{} ({}:{})", name, file_name(catalog[frame.file]), frame.line);
}

BlamedCode blame_code(const model::Catalog& catalog,
                      const std::map<model::StackId, uint64_t>& stacks, Blame blame) {
  std::map<model::StringId, uint64_t> functions;
  std::map<model::StringId, std::map<model::FrameId, uint64_t>> places;
  uint64_t total_ns = 0;
  for (const auto& [stack, nanoseconds] : stacks) {
    const model::FrameId frame = frame_to_blame(catalog, stack, blame);
    functions[catalog[frame].function] += nanoseconds;
    places[catalog[frame].function][frame] += nanoseconds;
    total_ns += nanoseconds;
  }
  if (total_ns == 0) return {};
  const auto [function, nanoseconds] = largest_in(functions);
  const auto [line, line_ns] = largest_in(places[function]);
  return {catalog[function], place_of(catalog, line), 1.0 * nanoseconds / total_ns,
          1.0 * line_ns / total_ns};
}

void add_holders_samples(const Activity& activity, const HostWait& wait,
                         std::map<model::StackId, uint64_t>& stacks) {
  const std::span<const HostSample> all = activity.of_thread[index_of(wait.holder)].samples;
  for (auto sample = std::ranges::lower_bound(all, wait.start, {}, &HostSample::time);
       sample != all.end() && sample->time < wait.end; ++sample) {
    stacks[sample->stack] += sample->nanoseconds;
  }
}

HostWork name_host_work(const Activity& activity, const ThreadIntervals& times, Blame blame) {
  HostWork work;
  std::map<model::StackId, uint64_t> stacks;
  BlockedTimes blocked{WaitSites(activity.catalog)};
  std::map<model::StringId, uint64_t> spans;
  for (auto [id, intervals] : times) {
    // One thread can keep several GPUs waiting at once.
    merge_intervals(intervals);
    const ThreadActivity& thread = activity.of_thread[model::index_of(id)];
    work.has_samples |= !thread.samples.empty();
    auto sample = thread.samples.begin();
    for (const Interval& interval : intervals) {
      work.total_ns += interval.end - interval.start;
      work.longest_ns = std::max(work.longest_ns, interval.end - interval.start);
      for (; sample != thread.samples.end() && sample->time < interval.end; ++sample) {
        if (sample->time >= interval.start) stacks[sample->stack] += sample->nanoseconds;
      }
    }
    blocked.add(activity, id, intervals);
    for (const Interval& time : thread.preemptions) work.preempted_ns += overlap(intervals, time);
    std::vector<Interval> uncovered = add_span_times(thread.named_spans, intervals, spans);
    for (const model::ThreadId other : activity.awaited_by(id)) {
      uncovered =
          add_span_times(activity.of_thread[model::index_of(other)].named_spans, uncovered, spans);
    }
  }
  for (const auto& [stack, nanoseconds] : stacks) work.sampled_ns += nanoseconds;
  work.code = blame_code(activity.catalog, stacks, blame);
  if (work.is_sampled()) work.chore = find_leading_chore(activity.catalog, stacks, work.sampled_ns);
  work.blocked_ns = blocked.ns;
  work.blocked_in = blame_code(activity.catalog, blocked.stacks, blame);
  work.gil_ns = blocked.gil_ns;
  work.gil_holder = blame_code(activity.catalog, blocked.of_gil_holders);
  for (const auto& [name, ns] : spans) work.spans.emplace_back(activity.catalog[name], ns);
  std::ranges::stable_sort(work.spans, std::greater(),
                           [](const auto& each) { return each.second; });
  return work;
}

std::string HostWork::describe_blocking() const {
  if (!waits_for_gil()) return "is blocked in " + blocked_in.place;
  return "waits for the GIL" + (gil_holder.place.empty() ? "" : ", held by " + gil_holder.place);
}

std::string HostWork::list_spans() const {
  constexpr size_t kMostListed = 3;
  std::vector<std::string> words;
  for (const auto& [name, ns] : std::span(spans).first(std::min(spans.size(), kMostListed))) {
    words.push_back(fmt::format("{} ({})", brief_name(name), format_percent(1.0 * ns / total_ns)));
  }
  const size_t others = spans.size() - words.size();
  return join(words, ", ") + (others > 0 ? " and " + format_counted(others, "other") : "");
}

}  // namespace waveprof::analysis
