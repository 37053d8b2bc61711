#include "analysis/hangs/stack_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <tuple>

namespace waveprof::analysis {
namespace {

using model::Standstill;

// Ranks are of one kind, and so are threads that began in the same function of the user's.
std::vector<Stances> kinds_of(const Cast& cast) {
  Stances ranks;
  for (const auto& [rank, stance] : cast.ranks()) ranks.push_back(stance);
  std::map<std::pair<model::StringId, bool>, Stances> by_origin;
  for (const Stance& stance : cast.all()) {
    const bool is_in_rank = stance.is_main && cast.rank_of(cast.process_of(stance));
    const bool is_launcher = stance.is_main && stance.doing == Doing::kChild;
    if (is_set(stance.origin) && !is_in_rank && !is_launcher && !stance.is_worker) {
      by_origin[{stance.origin, stance.is_main}].push_back(&stance);
    }
  }
  std::vector<Stances> kinds{ranks};
  for (const auto& [origin, threads] : by_origin) kinds.push_back(threads);
  return kinds;
}

// By their place in the order.
std::map<const Stance*, size_t> odd_threads(const Cast& cast, std::span<const Holdup> holdups) {
  std::map<const Stance*, size_t> odd;
  for (const Holdup& holdup : holdups) {
    for (const Stance* culprit : holdup.culprits) odd.try_emplace(culprit, odd.size());
  }
  const size_t after_culprits = odd.size();
  for (const Stances& kind : kinds_of(cast)) {
    std::vector<Stances> places = cast.by_place(kind);
    if (places.empty() || 2 * places.back().size() <= kind.size()) continue;
    places.pop_back();
    for (const Stances& place : places) {
      for (const Stance* stance : place) odd.try_emplace(stance, after_culprits);
    }
  }
  return odd;
}

}  // namespace

std::vector<StackGroup> group_stacks(const Cast& cast, std::span<const Holdup> holdups) {
  constexpr size_t kNotOdd = SIZE_MAX;
  const std::map<const Stance*, size_t> odd = odd_threads(cast, holdups);
  const auto oddness = [&](const Stance* stance) {
    const auto found = odd.find(stance);
    return found == odd.end() ? kNotOdd : found->second;
  };
  std::vector<StackGroup> groups;
  std::map<std::tuple<model::StackId, std::string_view, bool, bool>, size_t> positions;
  for (const Stance& stance : cast.all()) {
    const bool is_odd = oddness(&stance) != kNotOdd;
    const auto [entry, is_new] = positions.try_emplace(
        {stance.steady_stack, stance.phrase, stance.has(Standstill::kHoldsGil), is_odd},
        groups.size());
    if (is_new) {
      groups.push_back({{}, stance.call.empty() ? stance.row.stack : stance.steady_stack, is_odd});
    }
    StackGroup& group = groups[entry->second];
    if (stance.row.stack != group.stack && !is_new) group.stack = stance.steady_stack;
    group.threads.push_back(&stance);
  }
  std::ranges::stable_sort(groups, {}, [&](const StackGroup& group) {
    const Stance& first = *group.threads[0];
    const bool is_helper = !is_set(first.place) && first.doing != Doing::kComputes;
    return std::tuple(std::ranges::min(group.threads | std::views::transform(oddness)), is_helper,
                      first.is_idle(), group.threads.size());
  });
  return groups;
}

std::vector<std::string> notes_on_stacks(const Cast& cast) {
  const model::Catalog& catalog = cast.catalog;
  const auto having = [&](std::string_view label) {
    return cast.where([&](const Stance& stance) {
      return std::ranges::any_of(frames_of(stance.row.stack, catalog), [&](model::FrameId id) {
        return catalog[catalog[id].function] == label;
      });
    });
  };
  std::vector<std::string> notes;
  const auto add = [&](const Stances& threads, std::string_view text) {
    if (!threads.empty()) notes.push_back(fmt::format("{}: {}", cast.name(threads), text));
  };
  add(cast.where([](const Stance& stance) {
    return !is_set(stance.row.stack) && stance.row.state == Standstill::State::kRunning;
  }),
      "no stack. A thread that runs must get a CPU during the look, and perf events or ptrace must "
      "be allowed");
  add(having("[generated code]"),
      "some frames are of a runtime that has not named its code, which a perf map would do");
  add(having("[incomplete stack]"),
      "the stack ends early, in code that has neither call frame information nor frame pointers");
  return notes;
}

}  // namespace waveprof::analysis
