// Locks whose holders are known: chains of waits, and cycles.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/hangs/holdup.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

using model::Standstill;

constexpr size_t kMostNamed = 4;

// A look is not of one moment, so only threads that stood through two of them can form a cycle.
const Stance* next_in_chain(const Cast& cast, const Stance& waiter) {
  return waiter.is_stalled && waiter.standing_ns() > 0 ? cast.holder_for(waiter) : nullptr;
}

// Empty unless `first` is in one.
Stances cycle_through(const Cast& cast, const Stance& first) {
  Stances cycle{&first};
  for (const Stance* next = next_in_chain(cast, first); next != &first;
       next = next_in_chain(cast, *next)) {
    if (next == nullptr || std::ranges::count(cycle, next) > 0) return {};
    cycle.push_back(next);
  }
  return cycle;
}

std::string describe_link(const Cast& cast, const Stance& waiter) {
  const Stance& holder = *cast.holder_for(waiter);
  if (waiter.row.awaited == Standstill::Awaited::kThread) {
    return fmt::format("{} waits{} for {} to end.", capitalized(cast.name(waiter)), cast.at(waiter),
                       cast.name(holder));
  }
  return fmt::format("{} waits{} for {}, which {}.", capitalized(cast.name(waiter)),
                     cast.at(waiter), lock_name(waiter.row, cast.catalog),
                     &holder == &waiter ? "it holds itself" : cast.name(holder) + " holds");
}

Holdup deadlock(const Cast& cast, const Stances& cycle) {
  std::vector<std::string> links;
  std::vector<std::string> places;
  bool has_gil = false;
  for (const Stance* waiter : cycle) {
    has_gil |= waiter->row.awaited == Standstill::Awaited::kGil;
    if (links.size() < kMostNamed) links.push_back(describe_link(cast, *waiter));
    const std::string place = place_text(waiter->place, cast.catalog);
    if (!place.empty() && places.size() < kMostNamed && std::ranges::count(places, place) == 0) {
      places.push_back(place);
    }
  }
  const std::string where = places.empty() ? "" : " at " + join(places, " and ");
  if (cycle.size() == 1) {
    return {Holdup::Kind::kDeadlock,
            fmt::format("Deadlock: {} takes a lock twice{}", cast.name(cycle), where),
            links[0],
            "Release it before this line, or make it recursive.",
            cycle,
            cycle};
  }
  return {Holdup::Kind::kDeadlock,
          fmt::format("Deadlock: {} wait for each other{}", cast.name(cycle), where),
          join(links, " "),
          has_gil ? "Release the GIL before blocking in native code, or never take it while "
                    "holding another lock."
                  : "Take the locks in the same order everywhere, and hold none while waiting for "
                    "a thread.",
          cycle,
          cycle};
}

Holdup held_lock(const Cast& cast, const Stance& holder, const Stances& waiters) {
  const std::string lock = lock_name(waiters[0]->row, cast.catalog);
  const bool is_gil = waiters[0]->row.awaited == Standstill::Awaited::kGil;
  return {
      Holdup::Kind::kLock,
      fmt::format("{} holds {} while it {}{}", capitalized(cast.name(holder)), lock, holder.phrase,
                  cast.at(holder)),
      describe_places(cast, waiters) + fmt::format(" {} holds it.", capitalized(cast.name(holder))),
      is_gil ? "Release the GIL around that call, or move it to another process."
             : "Release the lock before that line, on every path.",
      waiters,
      {&holder}};
}

Holdup orphaned_lock(const Cast& cast, const Stances& waiters) {
  return {
      Holdup::Kind::kDeadlock,
      fmt::format("Deadlock: {}, and its holder is gone", cast.sentence({waiters[0]})),
      describe_places(cast, waiters) +
          " The thread that took it has ended, or was left behind by a fork.",
      "Release it on every path by which a thread ends. If this process was forked, fork before "
      "starting threads, or spawn it instead.",
      waiters,
      {waiters[0]}};
}

}  // namespace

void find_lock_holdups(const Cast& cast, std::vector<Holdup>& holdups) {
  std::set<const Stance*> in_cycles;
  for (const Stance& stance : cast.all()) {
    if (in_cycles.contains(&stance)) continue;
    const Stances cycle = cycle_through(cast, stance);
    in_cycles.insert(cycle.begin(), cycle.end());
    if (!cycle.empty()) holdups.push_back(deadlock(cast, cycle));
  }
  std::map<std::tuple<const Stance*, uint64_t, model::ProcessId>, Stances> by_lock;
  for (const Stance& stance : cast.all()) {
    if (stance.doing != Doing::kHeldLock || !stance.is_stalled || in_cycles.contains(&stance)) {
      continue;
    }
    const Stance* holder = cast.holder_for(stance);
    if (holder == nullptr && !(stance.has(Standstill::kHolderIsGone) && stance.standing_ns() > 0)) {
      continue;
    }
    const model::ProcessId process = cast.process_of(holder != nullptr ? *holder : stance);
    by_lock[{holder, stance.row.address, process}].push_back(&stance);
  }
  for (const auto& [lock, waiters] : by_lock) {
    const Stance* holder = std::get<const Stance*>(lock);
    holdups.push_back(holder != nullptr ? held_lock(cast, *holder, waiters)
                                        : orphaned_lock(cast, waiters));
  }
}

}  // namespace waveprof::analysis
