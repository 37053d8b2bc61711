#include "analysis/findings/hang_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "analysis/hangs/holdup.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using Kind = Holdup::Kind;

// Threads in the background may wait for a lock, or for the GPU, as long as they like. So may those
// whose turn comes when the holder gets input.
bool holds_up_the_job(const Cast& cast, const Holdup& holdup) {
  // A server that has outlived its recording may just have been waiting for work.
  if (holdup.kind == Kind::kStandstill && cast.scene.occasion == Scene::Occasion::kCut) {
    const Stance& waiter = *holdup.waiters[0];
    const bool may_await_work = waiter.doing == Doing::kQueue || waiter.doing == Doing::kCondition;
    return !may_await_work ||
           (cast.catalog[cast.process_of(waiter)].flags & model::Process::kUnclosed) != 0;
  }
  if (holdup.kind != Kind::kLock && holdup.kind != Kind::kGpu) return true;
  if (holdup.kind == Kind::kLock && holdup.culprits[0]->doing == Doing::kInput) return false;
  return std::ranges::any_of(holdup.waiters, [&](const Stance* waiter) {
    const Stance* main = cast.main_thread(cast.process_of(*waiter));
    return main == nullptr || main->is_stalled;
  });
}

// The awaited thread is at work, or the job has outlived a recording in which it mostly got on.
bool may_only_be_slow(const Cast& cast, const Holdup& holdup) {
  if (holdup.kind == Kind::kDeadlock) return false;
  const Stance& waiter = *holdup.waiters[0];
  const model::Process& process = cast.catalog[cast.process_of(waiter)];
  const bool is_brief = 2 * waiter.standing_ns() < waiter.row.end - process.start;
  if (cast.scene.occasion == Scene::Occasion::kCut && cast.catalog.complete() && is_brief)
    return true;
  return !holdup.culprits.empty() && !holdup.culprits[0]->is_stalled;
}

std::string describe_ending(const Scene& scene, uint64_t waited_ns) {
  const std::string time = format_duration(waited_ns);
  if (scene.occasion == Scene::Occasion::kCut) {
    return fmt::format("This had lasted at least {} where the recording stops.", time);
  }
  if (scene.signal == 0) return fmt::format("This had lasted {} before the program failed.", time);
  return fmt::format("This had lasted {} when signal {} ({}) ended the program.", time,
                     scene.signal, strsignal(static_cast<int>(scene.signal)));
}

}  // namespace

std::optional<Finding> find_hang(const Scene& scene, const model::Catalog& catalog) {
  constexpr size_t kMostFurther = 3;
  if (std::ranges::none_of(scene.threads, &Scene::Thread::is_stalled)) return std::nullopt;
  const Cast cast(scene, catalog);
  std::vector<Holdup> holdups = find_holdups(cast);
  std::erase_if(holdups, [&](const Holdup& holdup) { return !holds_up_the_job(cast, holdup); });
  if (holdups.empty()) return std::nullopt;

  const Holdup& cause = holdups[0];
  const Stance& longest = *std::ranges::max(cause.waiters, {}, &Stance::standing_ns);
  Finding finding{"hang",       cause.title,           cause.account,
                  cause.advice, longest.standing_ns(), cause.subject};
  finding.instance = {longest.row.start, longest.row.end};
  if (!finding.evidence.empty()) finding.evidence += " ";
  finding.evidence += describe_ending(scene, longest.standing_ns());
  for (size_t index = 1; index < std::min(holdups.size(), kMostFurther + 1); ++index) {
    finding.evidence += fmt::format(" {}.", holdups[index].title);
  }
  finding.advice += " `waveprof stacks` on the capture shows every thread.";
  finding.prediction.why_none = "the program had stopped making progress";
  finding.urgency = may_only_be_slow(cast, cause) ? Urgency::kThreat : Urgency::kFatal;
  return finding;
}

}  // namespace waveprof::analysis
