#include "threadtrace/walker.h"

#include <algorithm>

#include "base/text.h"

namespace waveprof::threadtrace {
namespace {

using enum Category;

// Kernels tend to open alike, so a short match with the wrong one proves nothing.
constexpr uint64_t kConvincingMatch = 32;
constexpr size_t kConvincingChanges = 4;
constexpr int32_t kCdnaIssueCycles = 4;

bool allows(CategorySet set, Category category) {
  return (set >> static_cast<int>(category) & 1) != 0;
}

bool may_be_silent(Role role) {
  return role == Role::kSometimesSilent || role == Role::kHiddenBarrier;
}

[[gnu::flatten]] inline void place(Trail& trail, const Step& step, InstructionId id) {
  trail.placed.push_back(step);
  trail.placed.back().instruction = id;
}

int64_t end_of_last(const Trail& trail) {
  return trail.placed.empty() ? trail.previous_end : trail.placed.back().end();
}

void start_earlier(Step& step, int64_t time) {
  if (time >= step.time) return;
  step.duration = cycles(step.end() - time);
  step.time = time;
}

// The scale is loaded one issue slot before the token, and often holds the slot after it too.
void add_scale_load(Step& step, int64_t earliest, int64_t latest) {
  if (step.time > earliest) {
    start_earlier(step, step.time - kCdnaIssueCycles);
    if (step.end() < latest) step.duration += kCdnaIssueCycles;
  } else if (step.end() + kCdnaIssueCycles <= latest) {
    step.duration += kCdnaIssueCycles;
  }
}

// A token lost or added within a run of one category shows only after the run.
void unplace_last_run(Trail& trail, CategorySet categories) {
  auto step = trail.placed.rbegin();
  for (uint64_t i = 0; i < trail.matched && step != trail.placed.rend(); ++i, ++step) {
    if (!allows(categories, step->category)) break;
    step->instruction = kUnplaced;
  }
}

}  // namespace

Walker::Walker(InstructionTable& table, ProblemLog& problems, const StreamHeader& header,
               Convention convention)
    : table_(table), problems_(problems), generation_(header.generation), convention_(convention) {}

size_t Walker::follow(Trail& trail, std::span<Step> steps, size_t count) {
  size_t done = 0;
  while (done < count) {
    const size_t first = done;
    InstructionId at = trail.at;
    for (; done < count; ++done) {
      const Behaviour& behaviour = table_[at].behaviour;
      if (behaviour.role != Role::kPlain || !allows(behaviour.possible, steps[done].category))
        break;
      place(trail, steps[done], at);
      at = table_.next(at);
    }
    trail.at = at;
    trail.matched += done - first;
    if (done < count) done += take_unusual(trail, steps.subspan(done));
  }
  return done;
}

size_t Walker::take_unusual(Trail& trail, std::span<Step> steps) {
  Step& step = steps[0];
  if (trail.reached_end && step.opcode == kWaveEndOpcode) return 1;
  if (step.category == kContext || trail.at == kUnplaced) {
    if (step.category != kContext && !std::exchange(trail.explained, true)) {
      problems_.add(trail.reached_end ? Problem::Kind::kMismatch : Problem::Kind::kUnknownPosition,
                    step.offset, "{}; its later instructions are not placed",
                    trail.reached_end ? "a wave goes on after s_endpgm"
                                      : "the trace does not say where a wave started or jumped to");
    }
    place(trail, step, kUnplaced);
    return 1;
  }
  const Behaviour behaviour = table_[trail.at].behaviour;
  if (may_be_silent(behaviour.role) && !has_token(trail.at, steps)) {
    if (behaviour.role == Role::kHiddenBarrier) skip_hidden_barrier(trail, step);
    trail.at = table_.next(trail.at);
    return 0;
  }
  return allows(behaviour.possible, step.category) ? take_matching(trail, steps)
                                                   : recover(trail, steps);
}

size_t Walker::take_matching(Trail& trail, std::span<Step> steps) {
  const InstructionId id = trail.at;
  const Role role = table_[id].behaviour.role;
  Step step = steps[0];
  trail.at = after(id, step.category);
  ++trail.matched;
  if (role == Role::kTwoPartBarrier && step.category == kMessage) {
    steps[0].instruction = id;
    return take_barrier(trail, steps);
  }
  if (role == Role::kScaledMatrix) {
    add_scale_load(step, end_of_last(trail), steps.size() > 1 ? steps[1].time : step.end());
  } else if (role == Role::kDoubleMove && step.category == kVectorAlu) {
    step.duration = std::max(step.duration, step.stall + 2);
  } else if (role == Role::kEnd) {
    trail.reached_end = true;
    if (generation_ == 9 && convention_ == Convention::kWholeInstructions) {
      step.duration = step.stall + kCdnaIssueCycles;
      if (step.stall == 0) start_earlier(step, end_of_last(trail));
    }
  } else if (role == Role::kBranch && trail.at == kUnplaced) {
    trail.explained = true;
    problems_.add(Problem::Kind::kMissingCode, step.offset,
                  "`{}` at {} names a label, and following it needs a number",
                  printable(table_.text(id)), describe(table_[id].pc));
  }
  place(trail, step, id);
  return 1;
}

size_t Walker::take_barrier(Trail& trail, std::span<Step> steps) {
  const Step& arrival = steps[0];
  const bool has_departure = steps.size() > 1 && steps[1].category == kImmediate;
  if (!has_departure || convention_ == Convention::kSplitMessages) trail.placed.push_back(arrival);
  if (!has_departure) return 1;
  Step departure = steps[1];
  if (convention_ == Convention::kWholeInstructions) {
    start_earlier(departure, arrival.time + arrival.stall);
    departure.early_stall = static_cast<uint16_t>(arrival.stall);
    departure.stall = departure.duration;
  }
  place(trail, departure, arrival.instruction);
  ++trail.matched;
  return 2;
}

// The wait is the gap before the next instruction. It gets a cycle of that one's stall if there is
// no gap, which leaves the time of issue as it is.
void Walker::skip_hidden_barrier(Trail& trail, Step& following) {
  const int64_t begin = std::min(end_of_last(trail), following.time);
  if (following.time == begin && following.stall > 0) {
    ++following.time;
    --following.stall;
    --following.duration;
  }
  const int32_t duration = cycles(following.time - begin);
  trail.placed.push_back({begin, duration, 0, following.offset, trail.at, kImmediate});
  ++trail.matched;
}

bool Walker::has_token(InstructionId id, std::span<const Step> steps) {
  const Behaviour behaviour = table_[id].behaviour;
  if (!allows(behaviour.possible, steps[0].category) || steps[0].opcode == kWaveEndOpcode) {
    return false;
  }
  const InstructionId next = table_.next(id);
  const auto score = [](const Fit& fit) { return std::pair(fit.holds, fit.usual); };
  Fit with = fit(next, steps.subspan(1).first(std::min(steps.size(), kLookahead) - 1));
  ++with.usual;
  const Fit without = fit(next, steps);
  if (score(with) == score(without)) return behaviour.role != Role::kHiddenBarrier;
  return score(with) > score(without);
}

InstructionId Walker::after(InstructionId id, Category category) {
  switch (table_[id].behaviour.role) {
    case Role::kEnd:
    case Role::kIndirectJump:
      return kUnplaced;
    case Role::kCall:
      return table_.target(id);
    case Role::kBranch:
      return category == kJump ? table_.target(id) : table_.next(id);
    default:
      return table_.next(id);
  }
}

// Tries `steps` on the code from `id`, without placing them.
Walker::Fit Walker::fit(InstructionId id, std::span<const Step> steps) {
  Fit result;
  steps = steps.first(std::min(steps.size(), kLookahead));
  for (size_t i = 0, turns = 0; i < steps.size() && turns < 4 * kLookahead; ++turns) {
    const Category category = steps[i].category;
    if (id == kUnplaced || category == kContext) break;
    const Behaviour behaviour = table_[id].behaviour;
    if (may_be_silent(behaviour.role) &&
        (category != kImmediate || allows(table_[table_.next(id)].behaviour.usual, category))) {
      id = table_.next(id);
      continue;
    }
    result.holds = allows(behaviour.possible, category);
    if (!result.holds) break;
    result.usual += allows(behaviour.usual, category) ? 1 : 0;
    result.changes += i > 0 && steps[i - 1].category != category ? 1 : 0;
    i += behaviour.role == Role::kTwoPartBarrier && category == kMessage ? 2 : 1;
    id = after(id, category);
  }
  return result;
}

bool Walker::confirms(InstructionId id, std::span<const Step> steps) {
  const Fit found = fit(id, steps);
  return found.holds && found.changes >= kConvincingChanges;
}

size_t Walker::recover(Trail& trail, std::span<Step> steps) {
  const InstructionId id = trail.at;
  const Behaviour behaviour = table_[id].behaviour;
  if (table_[id].size == 0) {
    problems_.add(Problem::Kind::kMissingCode, steps[0].offset, "{}",
                  table_.explain_missing(table_[id].pc));
    give_up(trail);
    return 0;
  }
  const InstructionId next = table_.next(id);
  // gfx9's units report on their own, so two neighbours can arrive in the wrong order.
  if (generation_ == 9 && steps.size() > 1 && behaviour.role == Role::kPlain &&
      allows(behaviour.possible, steps[1].category) &&
      allows(table_[next].behaviour.possible, steps[0].category)) {
    std::swap(steps[0], steps[1]);
    if (fit(id, steps).holds) return 0;
    std::swap(steps[0], steps[1]);
  }
  const bool falls_through = behaviour.role == Role::kPlain;
  if (falls_through && confirms(next, steps.subspan(1))) {
    log_mismatch(id, steps[0], "the instructions around it match");
    place(trail, steps[0], id);
    trail.at = next;
    return 1;
  }
  if (falls_through && confirms(next, steps)) {
    log_mismatch(id, steps[0], "its token is missing, and the wave is followed past it");
    unplace_last_run(trail, behaviour.usual);
    trail.at = next;
    return 0;
  }
  if (confirms(id, steps.subspan(1))) {
    log_mismatch(id, steps[0], "that token is left out, and the wave is followed past it");
    unplace_last_run(trail, set_of(steps[0].category));
    place(trail, steps[0], kUnplaced);
    return 1;
  }
  log_mismatch(id, steps[0],
               trail.after_loss ? "tokens were lost, so the rest of the wave is not placed"
                                : "the rest of the wave is not placed. Is this the code that ran?");
  give_up(trail);
  return 0;
}

void Walker::check_end(Trail& trail, uint64_t offset) {
  if (trail.at == kUnplaced || table_[trail.at].behaviour.role == Role::kEnd) return;
  problems_.add(Problem::Kind::kMismatch, offset,
                "a wave ends at {}, before s_endpgm. Is this the code that ran?",
                describe(table_[trail.at].pc));
  give_up(trail);
}

void Walker::give_up(Trail& trail) {
  if (trail.after_loss || trail.matched < kConvincingMatch) {
    unplace_last_run(trail, static_cast<CategorySet>(~0U));
  } else if (!trail.placed.empty()) {
    unplace_last_run(trail, set_of(trail.placed.back().category));
  }
  trail.at = kUnplaced;
  trail.explained = true;
}

void Walker::log_mismatch(InstructionId id, const Step& step, const char* outcome) {
  problems_.add(Problem::Kind::kMismatch, step.offset,
                "the trace has {} where the code has `{}`, at {}; {}",
                step.opcode == kWaveEndOpcode ? "a wave's end" : name_of(step.category),
                printable(table_.text(id)), describe(table_[id].pc), outcome);
}

}  // namespace waveprof::threadtrace
