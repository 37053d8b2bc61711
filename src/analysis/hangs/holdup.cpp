#include "analysis/hangs/holdup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using model::Standstill;

void find_loader_holdup(const Cast& cast, std::vector<Holdup>& holdups) {
  Holdup holdup{Holdup::Kind::kLoader};
  // Without workers, the thread that wants the batch makes it too.
  holdup.waiters = cast.where([](const Stance& stance) {
    const bool is_own_worker = stance.makes_batch && !stance.is_worker;
    return stance.is_stalled && (stance.doing == Doing::kLoader || is_own_worker);
  });
  if (holdup.waiters.empty()) return;
  holdup.culprits = cast.where([&](const Stance& stance) {
    return stance.makes_batch && std::ranges::any_of(holdup.waiters, [&](const Stance* waiter) {
             return waiter == &stance ||
                    cast.parent_of(cast.process_of(stance)) == cast.process_of(*waiter);
           });
  });
  std::ranges::stable_sort(holdup.culprits, std::greater(), &Stance::standing_ns);
  holdup.account = describe_places(cast, holdup.waiters);
  if (holdup.culprits.empty()) {
    holdup.title = capitalized(cast.sentence({holdup.waiters[0]}));
    holdup.account += " None of its workers is making a batch.";
    holdup.advice = "See whether a worker has died, or is stuck in `worker_init_fn`.";
  } else {
    const Stance& worker = *holdup.culprits[0];
    holdup.title =
        fmt::format("The DataLoader is held up: {}{}",
                    worker.is_worker ? "its worker, " + cast.name(worker) + "," : cast.name(worker),
                    fmt::format(" {}{}", worker.phrase, cast.at(worker)));
    if (worker.is_worker) holdup.account += " " + describe_places(cast, holdup.culprits);
    holdup.advice =
        "Give what that line waits for a time limit. If it is a lock, a forked worker may have got "
        "it locked: pass `multiprocessing_context=\"spawn\"`. The loader's `timeout` turns such a "
        "hang into an error.";
  }
  holdups.push_back(holdup);
}

std::string describe_work(const Standstill& work, const model::Catalog& catalog) {
  return fmt::format("{} (GPU {}, stream {}) had been unfinished for {}.", work_name(work, catalog),
                     catalog[work.device].index, catalog[work.stream].number,
                     format_duration(work.end - work.start));
}

void find_gpu_holdups(const Cast& cast, std::vector<Holdup>& holdups) {
  constexpr size_t kMostWork = 3;
  const model::Catalog& catalog = cast.catalog;
  const auto work_of = [&](const Stance& stance) {
    std::vector<Standstill> found = cast.scene.gpu_work;
    std::erase_if(found, [&](const Standstill& work) {
      return catalog[work.device].process != cast.process_of(stance);
    });
    return found;
  };
  // A program may also wait for the GPU by asking now and then.
  const Stances waiters = cast.where([&](const Stance& stance) {
    const bool polls = stance.is_main && stance.doing == Doing::kTime && !work_of(stance).empty();
    return stance.is_stalled && (stance.doing == Doing::kGpu || polls);
  });
  for (const Stances& group : cast.by_place(waiters)) {
    Holdup holdup{Holdup::Kind::kGpu, capitalized(cast.sentence(group))};
    holdup.waiters = group;
    holdup.advice =
        "Look in the kernel for a loop that cannot end, or for a flag or barrier that some thread "
        "never reaches. With CUDA_LAUNCH_BLOCKING=1 the stack ends at its launch.";
    const std::vector<Standstill> unfinished = work_of(*group[0]);
    if (!unfinished.empty()) {
      holdup.subject = readable_kernel_name(catalog[unfinished[0].subject]);
      holdup.title = fmt::format("{} has not finished, and {}", work_name(unfinished[0], catalog),
                                 cast.sentence(group));
      holdup.culprits = group;
    }
    for (size_t index = 0; index < std::min(unfinished.size(), kMostWork); ++index) {
      holdup.account += (index > 0 ? " " : "") + describe_work(unfinished[index], catalog);
    }
    holdups.push_back(holdup);
  }
}

// `timeout` and some shells wait for the signal that a child's end sends.
bool awaits_a_child(const Stance& stance) {
  return stance.doing == Doing::kChild || stance.row.awaited == Standstill::Awaited::kSignal;
}

// The main threads that the job's progress depends on: not those of helpers, which idle by design.
Stances leading_threads(const Cast& cast) {
  Stances leading;
  for (const auto& [rank, stance] : cast.ranks()) leading.push_back(stance);
  if (!leading.empty()) return leading;
  return cast.where([&](const Stance& stance) {
    constexpr int kMostGenerations = 64;
    model::ProcessId above = cast.parent_of(cast.process_of(stance));
    for (int count = 0; count < kMostGenerations && is_set(above); ++count) {
      const Stance* main = cast.main_thread(above);
      if (main == nullptr || !awaits_a_child(*main)) return false;
      above = cast.parent_of(above);
    }
    return stance.is_main;
  });
}

// Whether only the program itself could end the wait.
bool needs_the_program(const Stance& stance) {
  const bool may_be_a_sleep = stance.has(Standstill::kHasTimeLimit);
  return stance.doing == Doing::kLock || stance.doing == Doing::kQueue ||
         stance.doing == Doing::kSpins || stance.doing == Doing::kHeldLock ||
         (stance.doing == Doing::kCondition && !may_be_a_sleep) ||
         (stance.doing == Doing::kFile && stance.row.state != Standstill::State::kRunning);
}

// Those that `leader` cannot go on without, if they are stuck.
Stances stuck_for(const Cast& cast, const Stance& leader) {
  if (leader.doing != Doing::kThread) {
    return needs_the_program(leader) ? Stances{&leader} : Stances{};
  }
  const Stance* joined = cast.holder_for(leader);
  Stances others = cast.where([&](const Stance& stance) {
    return joined != nullptr ? &stance == joined
                             : cast.process_of(stance) == cast.process_of(leader) &&
                                   !stance.is_main && is_set(stance.place);
  });
  const auto is_stuck = [](const Stance* stance) { return needs_the_program(*stance); };
  if (std::ranges::all_of(others, is_stuck)) return others;
  std::erase_if(others, [](const Stance* stance) { return stance->doing != Doing::kLock; });
  return others;
}

// In Go, Java and many servers, the main thread sleeps until an event loop or a timer wakes it.
bool may_be_woken(const Cast& cast, const Stance& waiter) {
  const auto may_wake_it = [&](const Stance& other) {
    const bool is_timer = other.doing == Doing::kCondition && other.has(Standstill::kHasTimeLimit);
    return cast.process_of(other) == cast.process_of(waiter) && is_set(other.place) &&
           (is_timer || other.doing == Doing::kEvents);
  };
  return waiter.doing == Doing::kCondition && std::ranges::any_of(cast.all(), may_wake_it);
}

// Nothing moves, and no holder is known. Of a live job, one look cannot tell.
void find_standstill(const Cast& cast, std::vector<Holdup>& holdups) {
  const Stances users = cast.where([](const Stance& stance) { return is_set(stance.place); });
  const auto may_go_on = [](const Stance* stance) {
    return stance->doing == Doing::kInput ||
           (!stance->is_stalled && stance->doing == Doing::kComputes);
  };
  if (cast.scene.occasion == Scene::Occasion::kLive || std::ranges::any_of(users, may_go_on))
    return;
  Holdup holdup{Holdup::Kind::kStandstill};
  for (const Stance* leader : leading_threads(cast)) {
    if (!leader->is_stalled) continue;
    for (const Stance* stuck : stuck_for(cast, *leader)) {
      if (stuck->is_stalled && !may_be_woken(cast, *stuck)) holdup.waiters.push_back(stuck);
    }
  }
  if (holdup.waiters.empty()) return;

  // Of the others, one that is not waiting for work may be what the waiters need.
  Stances others = users;
  std::erase_if(others, [&](const Stance* stance) {
    return std::ranges::count(holdup.waiters, stance) > 0 || stance->doing == Doing::kThread ||
           awaits_a_child(*stance) || !stance->is_stalled;
  });
  std::ranges::stable_partition(others, [](const Stance* stance) {
    return stance->doing != Doing::kQueue && stance->doing != Doing::kCondition;
  });
  const Stance& first = *holdup.waiters[0];
  const bool needs_a_producer = first.doing == Doing::kQueue || first.doing == Doing::kCondition;
  holdup.culprits = needs_a_producer && !others.empty() ? Stances{others[0]} : holdup.waiters;
  std::vector<std::string> sentences;
  for (const Stances& place : cast.by_place(holdup.waiters)) {
    if (sentences.size() < 2) sentences.push_back(cast.sentence(place));
  }
  if (sentences.size() < 2 && !others.empty()) sentences.push_back(cast.sentence({others[0]}));
  holdup.title = "Nothing moves: " + join(sentences, ", and ");
  Stances all = holdup.waiters;
  all.insert(all.end(), others.begin(), others.end());
  holdup.account = describe_places(cast, all);
  holdup.advice =
      first.doing == Doing::kLock
          ? "Such a lock does not say who holds it. Look for two threads that take two locks in "
            "different orders, or for a path that does not release one."
      : first.doing == Doing::kFile
          ? "Check that file, and the file system that it is on."
          : "Find the thread that should have ended this wait, and why it has not.";
  holdups.push_back(holdup);
}

}  // namespace

std::string capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string describe_places(const Cast& cast, const Stances& stances) {
  constexpr size_t kMostPlaces = 5;
  const std::vector<Stances> places = cast.by_place(stances);
  std::vector<std::string> sentences;
  for (size_t index = 0; index < places.size(); ++index) {
    // The last has the most threads.
    if (index + 1 >= kMostPlaces && index + 1 < places.size()) continue;
    sentences.push_back(capitalized(cast.sentence(places[index])) + ".");
  }
  if (const size_t rest = places.size() - sentences.size(); rest > 0) {
    sentences.push_back(fmt::format("Others are in {}.", format_counted(rest, "more place")));
  }
  return join(sentences, " ");
}

std::vector<Holdup> find_holdups(const Cast& cast) {
  std::vector<Holdup> holdups;
  find_lock_holdups(cast, holdups);
  find_loader_holdup(cast, holdups);
  find_gpu_holdups(cast, holdups);
  find_rank_holdup(cast, holdups);
  if (holdups.empty()) find_standstill(cast, holdups);
  for (Holdup& holdup : holdups) {
    const Stance& first = *(holdup.culprits.empty() ? holdup.waiters : holdup.culprits)[0];
    if (holdup.subject.empty()) holdup.subject = place_text(first.place, cast.catalog);
  }
  std::ranges::stable_sort(holdups, {}, [](const Holdup& holdup) {
    const bool only_passes_it_on =
        holdup.kind == Holdup::Kind::kLock && holdup.culprits[0]->doing == Doing::kHeldLock;
    return std::pair(holdup.kind, only_passes_it_on);
  });
  return holdups;
}

}  // namespace waveprof::analysis
