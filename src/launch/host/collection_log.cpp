#include "launch/host/collection_log.h"

#include <algorithm>

namespace waveprof::launch {
namespace {

constexpr model::Time kNever = ~model::Time{0};

}  // namespace

CollectionLog::CollectionLog(const Plan& plan, model::Time launched)
    : periods_(plan.periods),
      launched_(launched),
      starts_collecting_(!plan.selected_regions && !plan.count_region_references) {}

void CollectionLog::add(std::vector<Change>& changes, Change change) {
  changes.insert(std::ranges::upper_bound(changes, change.time, {}, &Change::time), change);
}

void CollectionLog::change_tree(model::Time time, bool collecting) {
  add(of_tree_, {time, collecting});
}

void CollectionLog::change_process(uint32_t pid, model::Time time, std::optional<bool> collecting) {
  if (collecting || of_process_.contains(pid)) add(of_process_[pid], {time, collecting});
}

CollectionLog::State CollectionLog::state_in(const std::vector<Change>& changes, model::Time time) {
  const auto next = std::ranges::upper_bound(changes, time, {}, &Change::time);
  return {next == changes.begin() ? std::nullopt : next[-1].collecting,
          next == changes.end() ? kNever : next->time};
}

CollectionLog::State CollectionLog::state_at(uint32_t pid, model::Time time) const {
  if (!periods_.empty()) {
    const PeriodPhase phase = phase_in(periods_, time - std::min(time, launched_));
    return {phase.collecting, launched_ + std::min(phase.until_ns, kNever - launched_)};
  }
  const auto changes = of_process_.find(pid);
  const State own =
      changes == of_process_.end() ? State{{}, kNever} : state_in(changes->second, time);
  if (own.collecting) return own;
  const State tree = state_in(of_tree_, time);
  return {tree.collecting.value_or(starts_collecting_), std::min(own.until, tree.until)};
}

bool CollectionLog::is_collecting(uint32_t pid, model::Time time) const {
  return state_at(pid, time).collecting == true;
}

bool CollectionLog::has_paused(uint32_t pid, Stretch stretch) const {
  for (model::Time time = stretch.start; time < stretch.end;) {
    const State state = state_at(pid, time);
    if (state.collecting != true) return true;
    time = state.until;
  }
  return false;
}

std::vector<CollectionLog::Stretch> CollectionLog::collected(uint32_t pid, Stretch whole) const {
  std::vector<Stretch> parts;
  for (model::Time start = whole.start; start < whole.end;) {
    const State state = state_at(pid, start);
    const model::Time end = std::min(state.until, whole.end);
    if (state.collecting == true) parts.push_back({start, end});
    start = end;
  }
  return parts;
}

}  // namespace waveprof::launch
