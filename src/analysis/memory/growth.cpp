#include "analysis/memory/growth.h"

#include <algorithm>

#include "analysis/operators/wording.h"
#include "analysis/steps/work_log.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kParts = 3;
constexpr uint64_t kLeastCallsWithoutSteps = 8;

// The work's own start if its launch was not kept.
model::Time launch_of(const GpuWork& work, const CallLog& calls) {
  const HostSpan* call = calls.find(work.thread, work.correlation);
  return call != nullptr ? call->start : work.start;
}

std::optional<MemoryGrowth> growth_by_step(const Rises& rises, const Course& course,
                                           bool is_concatenated) {
  const std::vector<model::Time>& all = course.step_starts;
  const auto first = std::ranges::upper_bound(all, rises.all().front().time);
  const std::span starts(first, std::upper_bound(first, all.end(), rises.last_allocation()));
  // Its own first and last step are not whole.
  const bool is_lasting = course.has_failed || 2 * (starts.size() + 1) >= all.size();
  if (starts.size() <= kParts || !is_lasting) return std::nullopt;
  const size_t steps = starts.size() - 1;
  const uint64_t bytes =
      rises.most_before(starts.back()).bytes - rises.most_before(starts.front()).bytes;
  for (size_t part = 0; part < kParts; ++part) {
    const Holding before = rises.most_before(starts[part * steps / kParts]);
    const Holding after = rises.most_before(starts[(part + 1) * steps / kParts]);
    const bool keeps_pace = (after.bytes - before.bytes) * 4 * kParts > bytes;
    if (!keeps_pace || (after.blocks == before.blocks && !is_concatenated)) return std::nullopt;
  }
  return MemoryGrowth{.step_bytes = bytes / steps, .steps = steps + 2};
}

// Buffers that a loop makes at start-up are also kept. But they are all there when the work begins,
// and no other allocation comes between them.
std::optional<MemoryGrowth> growth_by_call(const Ledger& ledger, const Ledger::Account& account,
                                           const Course& course) {
  const Rises::Rise& first = account.rises.all().front();
  const Rises::Rise& last = account.rises.all().back();
  const uint64_t calls = last.most.blocks - first.most.blocks;
  const Interval time{first.time, last.time};
  const bool has_stopped = account.rises.last_allocation() - last.time > time.length() / 4;
  if (calls < kLeastCallsWithoutSteps || has_stopped) return std::nullopt;
  const uint64_t period = (last.number - first.number) / calls;
  const bool is_in_failed_loop =
      course.has_failed && (course.refused == account.origin ||
                            (period > 1 && ledger.allocations() - last.number <= 2 * period));
  const bool is_during_work = 2 * overlap({&time, 1}, course.work) > course.work.length();
  if (!is_in_failed_loop && !is_during_work) return std::nullopt;
  return MemoryGrowth{.step_bytes = (last.most.bytes - first.most.bytes) / calls,
                      .steps = calls + 1,
                      .is_by_step = false};
}

// What was freed again before a failure is not its cause. At its heights, a tensor that is made
// longer counts twice.
bool was_freed_in_time(const Ledger::Account& account, const Course& course, bool is_concatenated) {
  const auto held = course.held_bytes.find(account.origin);
  const uint64_t bytes = held != course.held_bytes.end() ? held->second : 0;
  const uint64_t most = account.rises.all().back().most.bytes / (is_concatenated ? 2 : 1);
  return course.has_failed && bytes < most - most / 4;
}

MemoryGrowth completed(MemoryGrowth growth, const Rises& rises, MemoryOwner owner) {
  growth.owner = std::move(owner);
  growth.owner.bytes = rises.all().back().most.bytes;
  growth.owner.blocks = rises.all().back().most.blocks;
  growth.start = rises.all().front().time;
  growth.end = rises.all().back().time;
  return growth;
}

std::optional<MemoryGrowth> growth_of(const Ledger& ledger, const Ledger::Account& account,
                                      const Origins& origins, const Course& course) {
  const Origin& origin = origins[account.origin];
  const Rises& rises = account.rises;
  if (rises.all().size() <= kParts) return std::nullopt;
  std::optional<MemoryGrowth> growth = growth_by_step(rises, course, false);
  if (!growth && origins.operator_of(account.origin) == "aten::cat") {
    growth = growth_by_step(rises, course, true);
    if (growth) growth->is_concatenated = true;
  }
  // A model's layers keep their results too, for one pass.
  const bool is_of_program = origin.use == MemoryUse::kOther && account.origin != OriginId{} &&
                             (is_set(origin.site) || !is_set(origin.operator_name));
  const std::vector<model::Time>& starts = course.step_starts;
  const bool lacks_steps = starts.size() <= kParts + 1;
  // A loop that begins after the steps did, as a validation does, has none of its own.
  const bool is_later_loop = course.has_failed && starts.size() > 1 &&
                             rises.all().front().time > starts[1] && is_set(origin.site);
  if (!growth && ((lacks_steps && is_of_program) || is_later_loop)) {
    growth = growth_by_call(ledger, account, course);
  }
  if (!growth || was_freed_in_time(account, course, growth->is_concatenated)) return std::nullopt;
  MemoryOwner owner = origins.describe(account.origin);
  // A model's cache of keys and values grows so on purpose.
  const bool is_in_model = !owner.module.empty() || owner.line != owner.user_line;
  if (growth->is_concatenated && is_in_model && !course.has_failed) return std::nullopt;
  return completed(*growth, rises, std::move(owner));
}

// `sum` has the larger part.
void add_part(MemoryGrowth& sum, const MemoryGrowth& part) {
  const std::string common = without_layer_numbers(sum.owner.module);
  if (part.owner.module != sum.owner.module && without_layer_numbers(part.owner.module) == common) {
    sum.owner.module = common;
  }
  sum.owner.bytes += part.owner.bytes;
  sum.owner.blocks += part.owner.blocks;
  sum.step_bytes += part.step_bytes;
  sum.places += part.places;
  if (sum.is_by_step || part.is_by_step) return;
  // An operator may keep several blocks in one call of the line.
  sum.steps = std::min(sum.steps, part.steps);
  sum.step_bytes = sum.owner.bytes / sum.steps;
}

}  // namespace

std::vector<model::Time> step_starts_on_host(const WorkLog& log, const WorkLane& lane,
                                             model::Time end_of_work) {
  std::vector<model::Time> starts;
  if (!lane.steps || lane.steps->all.empty()) return starts;
  for (const Step& step : lane.steps->all) {
    const std::span<const GpuWork> work = lane.work_in(step.time);
    const model::Time launch = work.empty() ? step.time.start : launch_of(work[0], log.calls);
    starts.push_back(step.on_host.start != 0 ? step.on_host.start : launch);
  }
  const model::Time end_of_kept = std::min(lane.steps->all.back().time.end, end_of_work);
  const uint64_t later = lane.steps->later_count;
  for (uint64_t step = 0; step < later; ++step) {
    starts.push_back(end_of_kept + (end_of_work - end_of_kept) / later * step);
  }
  std::ranges::sort(starts);
  return starts;
}

std::vector<MemoryGrowth> find_growth(const Ledger& ledger, const Origins& origins,
                                      const Course& course, bool is_of_driver) {
  std::vector<MemoryGrowth> parts;
  const Rises& of_all = ledger.rises_of_all();
  std::optional<MemoryGrowth> whole;
  if (is_of_driver && !of_all.all().empty()) whole = growth_by_step(of_all, course, false);
  for (const Ledger::Account& account : ledger.accounts()) {
    // A pool that gives pieces back gets them again for whoever asks next, so then only their sum
    // means anything.
    const bool gives_back =
        account.first_free != 0 && account.first_free < account.rises.last_allocation();
    if (is_of_driver && !whole && gives_back) continue;
    if (auto part = growth_of(ledger, account, origins, course)) parts.push_back(std::move(*part));
  }
  uint64_t explained = 0;
  for (const MemoryGrowth& part : parts) explained += part.step_bytes;
  if (whole && whole->step_bytes > 2 * explained) {
    parts = {completed(*whole, of_all, origins.describe({}))};
  }
  std::ranges::stable_sort(parts, std::greater(), &MemoryGrowth::step_bytes);

  std::vector<MemoryGrowth> lines;
  std::map<std::string, size_t> place_of_line;
  for (const MemoryGrowth& part : parts) {
    const MemoryOwner& owner = part.owner;
    const std::string& line = owner.user_line.empty() ? owner.line : owner.user_line;
    const auto [entry, is_new] =
        place_of_line.try_emplace(line.empty() ? owner.module + owner.name : line, lines.size());
    is_new ? lines.push_back(part) : add_part(lines[entry->second], part);
  }
  for (MemoryGrowth& line : lines) line.owner.name = name_of_owner(line.owner);
  std::ranges::stable_sort(lines, std::greater(), &MemoryGrowth::step_bytes);
  return lines;
}

}  // namespace waveprof::analysis
