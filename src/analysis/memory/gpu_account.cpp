#include "analysis/memory/gpu_account.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace waveprof::analysis {
namespace {

using model::MemoryEvent;
using Action = MemoryEvent::Action;

// A handler that saves a checkpoint or prints tensors allocates a little, too.
constexpr uint64_t kAllocationsOfGoingOn = 20;

}  // namespace

void GpuAccount::add(const MemoryEvent& event) {
  switch (event.action) {
    case Action::kAllocate:
      return allocate(event);
    case Action::kFree:
      tensors_.free(event.address);
      if (!has_tensors_) return;
      tensors_.check_against(event.used_bytes);
      level_.used_bytes = event.used_bytes;
      level_.reserved_bytes = event.reserved_bytes;
      return note_level(event.time);
    case Action::kFail:
      excuse_failures(event.thread, UINT64_MAX);
      if (has_tensors_) take_reserved(event.reserved_bytes);
      apply_driver_events();
      return note_failure(event);
    case Action::kIdentify:
      return tensors_.identify(event.address, event.bytes, [&](OriginId made_by) {
        return origins_.as_parameter(made_by, event.site);
      });
    case Action::kDriverAllocate:
    case Action::kDriverFree:
    case Action::kDriverFail:
      return add_driver_event(event);
  }
}

void GpuAccount::allocate(const MemoryEvent& event) {
  // Until now, the levels were the driver's.
  if (!std::exchange(has_tensors_, true)) {
    level_ = result_.peak.level = {};
    curve_.clear();
  }
  if (!waiting_.empty()) {
    take_reserved(event.reserved_bytes);
    apply_driver_events();
  }
  tensors_.free(event.address);
  tensors_.check_against(event.used_bytes - std::min(event.used_bytes, event.bytes));
  tensors_.allocate(event.time, event.address, std::min(event.bytes, event.used_bytes),
                    origins_.of(event));
  level_.used_bytes = event.used_bytes;
  level_.reserved_bytes = explained_reserved_ = event.reserved_bytes;
  note_request(event.time);
}

void GpuAccount::add_driver_event(const MemoryEvent& event) {
  has_driver_events_ = true;
  driver_bytes_ = event.used_bytes;
  // An allocator that is refused gives back what it has cached, or asks for a little less.
  if (event.action == Action::kDriverAllocate) excuse_failures(event.thread, 2 * event.bytes);
  if (event.action == Action::kDriverFree) {
    if (const auto piece = reserved_pieces_.extract(event.address)) {
      explained_reserved_ -= std::min(explained_reserved_, piece.mapped());
      level_.reserved_bytes = std::max(explained_reserved_, level_.used_bytes);
      return note_level(event.time);
    }
  }
  waiting_.push_back({event});
}

// The failures since the last success, unless the last of them was for more than `most_bytes`.
void GpuAccount::excuse_failures(model::ThreadId thread, uint64_t most_bytes) {
  constexpr size_t kMostSearched = 10'000;
  for (DriverEvent& each : waiting_ | std::views::reverse | std::views::take(kMostSearched)) {
    if (each.event.thread != thread || each.event.action == Action::kDriverFree) continue;
    if (each.event.action != Action::kDriverFail || each.event.bytes > most_bytes) return;
    each.is_settled = true;
    most_bytes = UINT64_MAX;
  }
}

// The newest pieces are taken to be the framework's.
void GpuAccount::take_reserved(uint64_t reserved_bytes) {
  uint64_t unexplained = reserved_bytes - std::min(reserved_bytes, explained_reserved_);
  std::unordered_set<uint64_t> freed;
  for (auto& [event, is_settled] : waiting_ | std::views::reverse) {
    if (unexplained == 0) break;
    if (event.action == Action::kDriverFree) freed.insert(event.address);
    if (event.action != Action::kDriverAllocate || freed.erase(event.address) > 0 ||
        event.bytes > unexplained) {
      continue;
    }
    is_settled = true;
    reserved_pieces_[event.address] = event.bytes;
    unexplained -= event.bytes;
  }
  explained_reserved_ = reserved_bytes;
}

void GpuAccount::apply_driver_events() {
  // If the framework's own pieces went unseen, as before an attach, so did others.
  if (has_tensors_)
    result_.knows_outside = has_driver_events_ && driver_bytes_ >= explained_reserved_;
  if (result_.knows_outside) level_.outside_bytes = driver_bytes_ - explained_reserved_;
  for (const auto& [event, is_settled] : waiting_) {
    if (is_settled) continue;
    if (event.action == Action::kDriverFail) {
      note_failure(event);
      continue;
    }
    const bool allocates = event.action == Action::kDriverAllocate;
    allocates ? driver_.allocate(event.time, event.address, event.bytes, origins_.of(event))
              : driver_.free(event.address);
    driver_.check_against(event.used_bytes);
    if (!has_tensors_) level_.used_bytes = event.used_bytes;
    allocates ? note_request(event.time) : note_level(event.time);
  }
  waiting_.clear();
}

void GpuAccount::note_level(model::Time time) {
  level_.time = std::max(level_.time, time);
  curve_.add(level_);
}

void GpuAccount::note_request(model::Time time) {
  ++allocations_;
  note_level(time);
  const uint64_t reserved = std::max(level_.reserved_bytes, level_.used_bytes);
  result_.most_reserved_bytes = std::max(result_.most_reserved_bytes, level_.reserved_bytes);
  result_.most_taken_bytes = std::max(result_.most_taken_bytes, reserved + level_.outside_bytes);
  // Of equal peaks the last is taken, by when more of the blocks are known.
  if (level_.used_bytes < result_.peak.level.used_bytes) return;
  result_.peak.level = level_;
  main_ledger().mark_peak();
}

void GpuAccount::note_failure(const MemoryEvent& event) {
  ++failures_;
  MemoryLevel level = level_;
  level.time = event.time;
  if (event.action == Action::kFail) {
    // Without its blocks, the framework's total is still known, and its pieces stand for them.
    if (!has_tensors_) {
      level.outside_bytes = level.used_bytes - std::min(level.used_bytes, event.reserved_bytes);
    }
    tensors_.check_against(event.used_bytes);
    level.used_bytes = event.used_bytes;
    level.reserved_bytes = event.reserved_bytes;
  }
  last_failure_ = {event, level, main_ledger().holdings_now(),
                   has_tensors_ ? driver_.holdings_now() : Ledger::Holdings{}, allocations_};
}

MemoryFailure GpuAccount::describe_failure(const Failure& failure) const {
  const OriginId origin = origins_.of(failure.event);
  MemoryFailure described{
      .count = failures_,
      .request = origins_.describe(origin),
      .operator_name = std::string(origins_.operator_of(origin)),
      .is_of_framework = failure.event.action == Action::kFail,
      .has_gone_on = allocations_ - failure.allocations_before >= kAllocationsOfGoingOn,
      .free_bytes = static_cast<int64_t>(failure.event.address - 1),
      .held = describe_holders(failure.held, failure.level, origins_)};
  described.request.bytes = failure.event.bytes;
  described.request.name = name_of_owner(described.request);
  return described;
}

void GpuAccount::work_out_outside() {
  const auto complete = [this](MemoryLevel& level) {
    const auto later = model::first_from(driver_totals_, level.time + 1);
    const auto all = static_cast<uint64_t>(later == driver_totals_.begin() ? 0 : later[-1].second);
    level.outside_bytes = all - std::min(all, level.reserved_bytes);
  };
  result_.knows_outside = true;
  complete(result_.peak.level);
  if (last_failure_) complete(result_.failure.held.level);
  for (MemoryLevel& level : result_.curve) complete(level);
}

std::optional<GpuMemory> GpuAccount::finish(Course course, bool has_ended_well) {
  if (!waiting_.empty()) apply_driver_events();
  if (allocations_ == 0 && !last_failure_) return std::nullopt;
  result_.has_tensors = has_tensors_;
  result_.peak = describe_holders(main_ledger().holdings_at_peak(), result_.peak.level, origins_);
  result_.curve = curve_.levels();
  if (last_failure_) {
    result_.failure = describe_failure(*last_failure_);
    result_.failure.has_gone_on |= has_ended_well && course.work.end > last_failure_->event.time;
    course.has_failed = !result_.failure.has_gone_on;
    course.refused = origins_.of(last_failure_->event);
    for (const Ledger::Holdings* holdings : {&last_failure_->held, &last_failure_->held_outside}) {
      for (const auto& [origin, held] : *holdings) course.held_bytes[origin] += held.bytes;
    }
  }
  if (has_tensors_ && !driver_totals_.empty()) work_out_outside();
  result_.growth = find_growth(tensors_, origins_, course, false);
  for (MemoryGrowth& growth : find_growth(driver_, origins_, course, true)) {
    growth.is_outside = has_tensors_;
    result_.growth.push_back(std::move(growth));
  }
  std::ranges::stable_sort(result_.growth, std::greater(), &MemoryGrowth::step_bytes);
  return std::move(result_);
}

}  // namespace waveprof::analysis
