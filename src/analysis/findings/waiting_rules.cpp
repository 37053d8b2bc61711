// Findings about threads that are blocked: event loops, main threads, and Python's GIL.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/findings/host_rules.h"
#include "analysis/findings/host_work.h"
#include "analysis/summary/wait_site.h"
#include "base/units.h"
#include "model/wait_causes.h"

namespace waveprof::analysis {
namespace {

namespace cause = model::wait_cause;

constexpr uint64_t kShortestNs = 50'000'000;
constexpr double kMainThreadShare = 0.25;
constexpr double kNearlyAll = 0.98;
constexpr uint64_t kLongerThanSamplesNs = 20'000'000;
constexpr double kGilShareOfRun = 0.1;
constexpr double kGilShareOfCpu = 0.2;

// Waits at one line of the user's, for one cause.
struct Place {
  void add(const HostWait& wait, const WaitSite& its_site, uint64_t charged_ns) {
    ns += charged_ns;
    if (wait.end - wait.start < longest.length()) return;
    longest = {wait.start, wait.end};
    site = its_site;
  }

  uint64_t ns = 0;
  Interval longest;
  WaitSite site;
};

struct Places {
  void add(const HostWait& wait, const WaitSite& site, uint64_t charged_ns) {
    by_line[{site.frame, wait.cause}].add(wait, site, charged_ns);
    ns += charged_ns;
  }
  const Place& worst() const {
    const auto time = [](const auto& entry) { return entry.second.ns; };
    return std::ranges::max_element(by_line, {}, time)->second;
  }

  std::map<std::pair<model::FrameId, model::StringId>, Place> by_line;
  uint64_t ns = 0;
};

struct GilWaits {
  Places places;
  std::set<model::ThreadId> threads;
  std::map<model::StackId, uint64_t> of_holders;  // what they ran meanwhile
};

// The CPU time of all threads together, over time. On a crowded machine it counts for as long as it
// took them to get it.
class CpuTime {
 public:
  explicit CpuTime(const Activity& activity) {
    for (const ThreadActivity& thread : activity.of_thread) {
      const double stretch = slowdown_of(thread);
      for (const HostSample& sample : thread.samples) {
        so_far_.emplace_back(sample.time, stretch * sample.nanoseconds);
      }
    }
    std::ranges::sort(so_far_);
    for (size_t index = 1; index < so_far_.size(); ++index) {
      so_far_[index].second += so_far_[index - 1].second;
    }
  }

  double share_of(const HostWait& wait) const {
    return std::min(1.0 * (until(wait.end) - until(wait.start)) / (wait.end - wait.start + 1), 1.0);
  }

 private:
  uint64_t until(model::Time time) const {
    const auto later = std::ranges::lower_bound(so_far_, std::pair(time, uint64_t{0}));
    return later == so_far_.begin() ? 0 : std::prev(later)->second;
  }

  std::vector<std::pair<model::Time, uint64_t>> so_far_;
};

std::string_view in_words(std::string_view word) {
  if (word == cause::kSleep) return "sleeps";
  if (word == cause::kLock) return "waits for a lock or another thread";
  if (word == cause::kFile) return "waits for a file";
  if (word == cause::kSocket) return "waits for a socket";
  if (word == cause::kPipe) return "waits for a pipe";
  if (word == cause::kChild) return "waits for a child process";
  if (word == cause::kMemory) return "waits for pages of memory";
  return "waits";
}

class WaitingRules {
 public:
  WaitingRules(const Activity& activity, const Summary& summary, std::vector<Finding>& findings)
      : activity_(activity), catalog_(activity.catalog), summary_(summary), findings_(findings) {}

  void find() {
    std::map<model::ProcessId, GilWaits> for_gil;
    std::map<model::ThreadId, Places> in_loops;
    for_each_wait([&](model::ThreadId thread, const HostWait& wait, const WaitSite& site) {
      if (site.blocks_event_loop) in_loops[thread].add(wait, site, wait.nanoseconds);
      if (catalog_[wait.cause] != cause::kGil) return;
      GilWaits& gil = for_gil[catalog_[thread].process];
      gil.places.add(wait, site, wait.nanoseconds);
      gil.threads.insert(thread);
      add_holders_samples(activity_, wait, gil.of_holders);
    });
    const auto gil_time = [](const auto& entry) { return entry.second.places.ns; };
    if (!for_gil.empty()) judge_gil(std::ranges::max_element(for_gil, {}, gil_time)->second);
    if (!in_loops.empty()) judge_event_loop(worst_of(in_loops)->second);
    // Where there is a GPU, waiting matters only if that waits too, which other rules find.
    if (summary_.gpus.empty()) judge_main_threads();
  }

 private:
  static std::map<model::ThreadId, Places>::const_iterator worst_of(
      const std::map<model::ThreadId, Places>& threads) {
    return std::ranges::max_element(threads, {}, [](const auto& entry) { return entry.second.ns; });
  }

  template <class Visit>
  void for_each_wait(Visit visit) {
    for (uint32_t id = 0; id < activity_.of_thread.size(); ++id) {
      for (const HostWait& wait : activity_.of_thread[id].waits) {
        visit(model::ThreadId{id}, wait, sites_.of(wait.stack, wait.cause));
      }
    }
  }

  bool is_at_least(uint64_t ns, double share) const {
    return ns >= kShortestNs && ns >= share * summary_.duration_ns;
  }

  std::string of_the_run(uint64_t ns) const {
    return fmt::format("{} ({} of the run)", format_duration(ns),
                       format_percent(1.0 * ns / summary_.duration_ns));
  }

  // "82.0% of that is where load (app.py:7) waits for a socket, for up to 30.2 ms at a time."
  std::string describe_worst(const Places& places) const {
    const Place& worst = places.worst();
    return fmt::format("{} of that is where {} {}, for up to {} at a time.",
                       format_percent(1.0 * worst.ns / places.ns),
                       place_of(catalog_, worst.site.frame), in_words(worst.site.cause),
                       format_duration(worst.longest.length()));
  }

  void raise(Finding finding, const Place& place, Estimate saved_ns) {
    finding.subject = catalog_[catalog_[place.site.frame].function];
    finding.instance = place.longest;
    add_host_finding(std::move(finding), saved_ns, summary_, findings_);
  }

  void judge_event_loop(const Places& places) {
    if (!is_at_least(places.ns, kNoteworthyShare)) return;
    const Place& worst = places.worst();
    const bool is_python = (catalog_[worst.site.frame].flags & model::Frame::kInterpreted) != 0;
    std::string advice = "Use the asynchronous form of that call, or make it in a worker thread.";
    if (is_python && worst.site.cause == cause::kSleep) {
      advice =
          "Use `await asyncio.sleep()`. If the sleep is in code that cannot await, call that "
          "through `await asyncio.to_thread()`.";
    } else if (is_python) {
      advice =
          "Use a library that can be awaited, or make the call through `await "
          "asyncio.to_thread()`.";
    }
    const auto ns = static_cast<double>(places.ns);
    raise({"blocked-event-loop", place_of(catalog_, worst.site.frame) + " blocks the event loop",
           fmt::format("The loop was blocked for {}, and no other task could run. {}",
                       of_the_run(places.ns), describe_worst(places)),
           advice},
          worst, {0, ns, ns});
  }

  // A main thread that waits for its workers loses nothing. So only the time counts in which no
  // thread of any process ran.
  void judge_main_threads() {
    uint64_t waiting_ns = 0;
    for (const WaitingRow& row : summary_.waiting) {
      waiting_ns += row.is_idle ? 0 : row.main_thread_ns;
    }
    const bool knows_cpu_time = summary_.sample_event.empty();
    if (!knows_cpu_time || !is_at_least(waiting_ns, kMainThreadShare)) return;

    const CpuTime cpu(activity_);
    Places direct;
    std::vector<Interval> direct_times;
    for_each_needless_wait([&](model::ThreadId, const HostWait& wait, const WaitSite& site) {
      if (is_for_another(site.cause)) return;
      direct.add(wait, site, static_cast<uint64_t>((1 - cpu.share_of(wait)) * wait.nanoseconds));
      direct_times.push_back({wait.end - std::min(wait.nanoseconds, wait.end), wait.end});
    });
    merge_intervals(direct_times);

    std::map<model::ThreadId, Places> of_main;
    for_each_needless_wait([&](model::ThreadId thread, const HostWait& wait, const WaitSite& site) {
      if (!is_main_thread(catalog_, thread, site)) return;
      const Interval time{wait.start, wait.end};
      double lost = 1 - cpu.share_of(wait);
      // The other may be waiting for a CPU, which is not known without perf events.
      const bool nothing_ran = lost > kNearlyAll && time.length() > kLongerThanSamplesNs;
      if (is_for_another(site.cause) && !nothing_ran) {
        lost = std::min(lost, 1.0 * overlap(direct_times, time) / (time.length() + 1));
      }
      of_main[thread].add(wait, site, static_cast<uint64_t>(lost * wait.nanoseconds));
    });
    if (!of_main.empty()) judge_main_thread(worst_of(of_main)->second, direct);
  }

  // Without those of idle threads, those for a person, and those that other rules judge.
  template <class Visit>
  void for_each_needless_wait(Visit visit) {
    for_each_wait([&](model::ThreadId thread, const HostWait& wait, const WaitSite& site) {
      const bool is_left_out = site.is_idle(is_main_thread(catalog_, thread, site)) ||
                               site.blocks_event_loop || site.cause == cause::kTerminal ||
                               site.cause == cause::kGil || site.cause.empty();
      if (!is_left_out) visit(thread, wait, site);
    });
  }

  static bool is_for_another(std::string_view why) {
    return why == cause::kLock || why == cause::kChild || why == cause::kPipe ||
           why == cause::kEvents || why == cause::kSignal;
  }

  // `anywhere` has all threads' waits, but for those for another thread or process.
  void judge_main_thread(const Places& places, const Places& anywhere) {
    if (!is_at_least(places.ns, kMainThreadShare)) return;
    const Place* blamed = &places.worst();
    std::string evidence = fmt::format("It was blocked, with nothing else on a CPU, for {}. {}",
                                       of_the_run(places.ns), describe_worst(places));
    if (is_for_another(blamed->site.cause) && 2 * anywhere.ns >= blamed->ns) {
      blamed = &anywhere.worst();
      evidence += fmt::format(" Meanwhile {} {}.", place_of(catalog_, blamed->site.frame),
                              in_words(blamed->site.cause));
    }
    const auto ns = static_cast<double>(places.worst().ns);
    raise({"main-thread-waits",
           fmt::format("The program stands still while {} {}",
                       place_of(catalog_, blamed->site.frame), in_words(blamed->site.cause)),
           evidence,
           blamed->site.cause == cause::kSleep
               ? "If that sleep polls for something, wait for the thing itself. Otherwise shorten "
                 "it, or do other work meanwhile."
               : "Faster code would not help there. Start several such operations at once, make "
                 "fewer and larger ones, or do other work meanwhile."},
          *blamed, {0, ns, ns});
  }

  void judge_gil(const GilWaits& gil) {
    // The rule on an idle GPU may have found it, and knows the gain.
    if (std::ranges::count(findings_, "gil-contention", &Finding::rule) > 0) return;
    uint64_t cpu_ns = 0;
    for (const model::ThreadId thread : gil.threads) {
      cpu_ns += activity_.of_thread[index_of(thread)].cpu_ns;
    }
    const uint64_t waited_ns = gil.places.ns;
    if (!is_at_least(waited_ns, kGilShareOfRun) || waited_ns < kGilShareOfCpu * cpu_ns) return;
    const Place& worst = gil.places.worst();
    Finding finding{
        "gil-contention", "Python threads wait for the GIL",
        fmt::format("{} waited {} for it in all and ran for {}, in a run of {}. The longest to "
                    "wait was {}.",
                    format_counted(gil.threads.size(), "thread"), format_duration(waited_ns),
                    format_duration(cpu_ns), format_duration(summary_.duration_ns),
                    place_of(catalog_, worst.site.frame)),
        kAdviceOnGil};
    const BlamedCode holder = blame_code(catalog_, gil.of_holders);
    if (!holder.place.empty()) {
      finding.evidence +=
          fmt::format(" {} of the time, {} held it.", format_percent(holder.share), holder.place);
      finding.title += ", held by " + holder.place;
    }
    // It is not known how many CPUs are free. The likely gain is that of a second one.
    const auto contended_ns = static_cast<double>(std::min(waited_ns, summary_.duration_ns));
    raise(std::move(finding), worst,
          {0, contended_ns / 2, contended_ns * waited_ns / (waited_ns + contended_ns)});
  }

  const Activity& activity_;
  const model::Catalog& catalog_;
  const Summary& summary_;
  std::vector<Finding>& findings_;
  WaitSites sites_{catalog_};
};

}  // namespace

void find_waiting_problems(const Activity& activity, const Summary& summary,
                           std::vector<Finding>& findings) {
  WaitingRules(activity, summary, findings).find();
}

}  // namespace waveprof::analysis
