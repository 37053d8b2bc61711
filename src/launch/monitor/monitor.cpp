#include "launch/monitor/monitor.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/job.h"
#include "capture/clock.h"
#include "capture/finish.h"
#include "capture/part_name.h"
#include "launch/stacks/stall_watcher.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

using model::Time;
using Reason = Stretch::Reason;

constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kSecond = 1000 * kMillisecond;
constexpr Time kNever = ~Time{0};

constexpr uint64_t kLookNs = 20 * kMillisecond;
// Collectors take up to so long to start or stop, and hold the program up meanwhile.
constexpr uint64_t kSwitchingNs = 200 * kMillisecond;
constexpr uint64_t kLongestStartNs = 3 * kSecond;
// In this time everybody's records reach the files.
constexpr uint64_t kSettlingNs = 1500 * kMillisecond;
constexpr size_t kMostUnsaved = 4;

// Tracing slows a program that is bound by its launches by a third. Routine stretches and traced
// delays each get this little of the time, so that together they cost about 1%.
constexpr uint64_t kRestPerTraced = 100;
constexpr uint64_t kShortestRestNs = 60 * kSecond;

constexpr uint64_t kShortestTracingNs = kSwitchingNs + 100 * kMillisecond;
constexpr uint64_t kTracingWithoutStepsNs = kSwitchingNs + 400 * kMillisecond;
constexpr uint64_t kFirstWithoutStepsNs = 30 * kSecond;
constexpr uint64_t kLeadNs = kSecond;
constexpr uint64_t kLeadOfCrashNs = 10 * kSecond;
constexpr uint64_t kShortestStallNs = 5 * kSecond;
constexpr uint64_t kStepsInStall = 10;

uint64_t rest_after(uint64_t traced_ns) {
  return std::max(kShortestRestNs, kRestPerTraced * traced_ns);
}

}  // namespace

Monitor::Monitor(HostRun& run, Observer& observer)
    : run_(run),
      observer_(observer),
      request_(*run.plan.monitoring),
      shelf_(run.folder, run.plan.folder, request_.most_bytes),
      last_end_(run.launched),
      next_routine_(run.launched + kFirstWithoutStepsNs) {}

void Monitor::start(Observation& /*observation*/, uint32_t pid) {
  if (run_.reports.board() == nullptr)
    fail("nothing was traced: `ulimit -f` is too low to monitor");
  pid_ = pid;
}

uint64_t Monitor::poll(Observation& /*observation*/) {
  // Read before the beats, so that a launcher that was held up does not find the program late.
  const Time now = capture::nanoseconds();
  for (const capture::Beat& beat : run_.reports.take_beats()) take_beat(beat);
  if (open_ && open_->traced_from != 0) await_collectors(now);
  if (!open_ && now >= next_choice_) choose_source(now);
  if (followed_) {
    const Time last = pulses_[*followed_].clock.last_beat();
    if (now > last && is_late(last, now - last)) note_late_step(last, now - last, now);
  }
  if (!followed_) look_for_stall_without_beats(now);
  if (!open_ && is_routine_due(now)) {
    open_ = {.start = now, .pid = pid_};
    begin_tracing(now);
  }
  if (open_ && is_open_one_whole(now)) close_stretch(now);
  if (!closed_.empty() && now > closed_[0].end + kSettlingNs && !shelf_.is_busy()) {
    observer_.begin_next_part();
    save_next();
  }
  if (now >= next_sweep_ && !open_ && closed_.empty() && !shelf_.is_busy()) sweep(now);
  return kLookNs;
}

void Monitor::take_beat(const capture::Beat& beat) {
  const Source source{beat.kind, beat.pid};
  Pulse& pulse = pulses_[source];
  const Time from = pulse.clock.last_beat();
  const bool is_followed = source == followed_;
  if (is_followed && beat.time > from && is_late(from, beat.time - from)) {
    note_late_step(from, beat.time - from, capture::nanoseconds());
  }
  const bool was_traced = beat.time > traced_from_ && from < traced_until_;
  const uint64_t gap_ns = pulse.clock.add_beat(beat.time, was_traced);
  pulse.tid = beat.tid;
  if (!is_followed || !pulse.clock.is_step(gap_ns)) return;
  if (open_ && from >= counts_from_) ++steps_;
  if (!was_traced) ++untraced_steps_;
}

void Monitor::choose_source(Time now) {
  constexpr uint64_t kBetweenChoicesNs = 200 * kMillisecond;
  constexpr uint64_t kForgottenNs = 3600 * kSecond;
  next_choice_ = now + kBetweenChoicesNs;
  // The ranks of a large job need not all be looked up each time.
  const auto is_gone = [&](const auto& entry) {
    const Time last = entry.second.clock.last_beat();
    return now > last + kForgottenNs || (now > last + kSecond && !is_running(entry.first.pid));
  };
  std::erase_if(pulses_, is_gone);
  const auto best = std::ranges::find_if(pulses_, [&](const auto& entry) {
    const StepClock& clock = entry.second.clock;
    return clock.knows_pace() &&
           (entry.first == followed_ || clock.last_beat() + clock.slow_ns() > now);
  });
  followed_ = best != pulses_.end() ? std::optional(best->first) : std::nullopt;
}

bool Monitor::is_late(Time from, uint64_t gap_ns) const {
  const StepClock& clock = pulses_.at(*followed_).clock;
  const bool is_traced = from + gap_ns > traced_from_ && from < traced_until_;
  const bool was_late_before = traced_from_ > from + clock.slow_ns();
  if (!is_traced || was_late_before) return gap_ns > clock.slow_ns();
  // Tracing slows a step, and getting ready for it may hold the program up.
  const uint64_t starting_ns = ready_at_ - std::min(ready_at_, std::max(from, traced_from_));
  return gap_ns > clock.slow_ns() + clock.usual_ns() + kSwitchingNs + starting_ns;
}

// Call it as often as the gap is seen to have grown.
void Monitor::note_late_step(Time from, uint64_t gap_ns, Time now) {
  const Pulse& pulse = pulses_[*followed_];
  if (!open_) {
    const uint64_t lead_ns = std::max(kLeadNs, request_.steps * pulse.clock.usual_ns());
    open_ = {.start = std::max(from - std::min(from, lead_ns), std::min(last_end_, from))};
  }
  if (gap_ns > open_->late_ns) {
    open_->reason = Reason::kSlowStep;
    open_->late_from = from;
    open_->late_ns = gap_ns;
    open_->usual_ns = pulse.clock.usual_ns();
    open_->pid = followed_->pid;
    open_->tid = pulse.tid;
    counts_from_ = from + gap_ns;
    steps_ = 0;
  }
  const bool may_trace = now >= next_traced_delay_ || gap_ns > 2 * last_traced_delay_ns_;
  if (open_->traced_from == 0 && may_trace) begin_tracing(now);
}

void Monitor::look_for_stall_without_beats(Time now) {
  const std::optional<Time> since = run_.stalls ? run_.stalls->stalled_since() : std::nullopt;
  if (!since || *since < last_stall_kept_ || now < *since + kShortestStallNs) return;
  last_stall_kept_ = now;
  queue({.reason = Reason::kStall,
         .start = std::max(run_.launched, *since - kLeadNs),
         .end = now,
         .late_from = *since,
         .late_ns = now - *since,
         .pid = pid_});
}

bool Monitor::is_routine_due(Time now) const {
  if (now < traced_until_) return false;
  if (!followed_) return now >= next_routine_;
  if (!has_traced_steps_) return true;
  return request_.every != 0 ? untraced_steps_ >= request_.every : now >= next_routine_;
}

void Monitor::begin_tracing(Time now) {
  run_.reports.set_collecting(true);
  open_->traced_from = traced_from_ = ready_at_ = now;
  traced_until_ = kNever;
  counts_from_ = std::max(counts_from_, now + kSwitchingNs / 2);
  steps_ = 0;
}

// The time to trace counts from when all of them are ready.
void Monitor::await_collectors(Time now) {
  if (!run_.reports.are_collectors_starting() || now > traced_from_ + kLongestStartNs) return;
  open_->traced_from = ready_at_ = now;
  counts_from_ = std::max(counts_from_, now + kLookNs);
  steps_ = 0;
}

bool Monitor::is_open_one_whole(Time now) const {
  if (!followed_) return now >= open_->traced_from + kTracingWithoutStepsNs;
  const StepClock& clock = pulses_.at(*followed_).clock;
  // Where the threads stand is noted first.
  const auto noted_ns = static_cast<uint64_t>(run_.plan.stall_seconds * 1.5e9);
  const uint64_t stall_ns =
      std::max({kShortestStallNs, noted_ns, kStepsInStall * clock.usual_ns(), 2 * clock.slow_ns()});
  if (now > clock.last_beat() + stall_ns) return true;
  return steps_ >= request_.steps && now >= open_->traced_from + kShortestTracingNs;
}

void Monitor::close_stretch(Time now) {
  Stretch stretch = *std::exchange(open_, std::nullopt);
  stretch.end = now;
  const bool has_stalled = followed_ && steps_ < request_.steps && stretch.late_ns != 0;
  const bool has_ended = has_stalled && !is_running(followed_->pid);
  if (has_stalled) {
    stretch.reason = Reason::kStall;
    last_stall_kept_ = now;
    pulses_.erase(*followed_);
    followed_.reset();
  }
  if (stretch.traced_from != 0) {
    run_.reports.set_collecting(false);
    stretch.end = traced_until_ = now + kSwitchingNs;
    const uint64_t traced_ns = now - stretch.traced_from;
    if (stretch.reason == Reason::kRoutine) {
      next_routine_ = now + rest_after(traced_ns);
      untraced_steps_ = 0;
      has_traced_steps_ |= followed_.has_value();
    } else {
      next_traced_delay_ = now + rest_after(traced_ns - std::min(traced_ns, stretch.late_ns));
      last_traced_delay_ns_ = stretch.late_ns;
    }
  }
  last_end_ = stretch.end;
  if (!has_ended) queue(stretch);
}

void Monitor::queue(const Stretch& stretch) {
  closed_.push_back(stretch);
  if (closed_.size() <= kMostUnsaved) return;
  closed_.erase(std::ranges::min_element(closed_, {}, &Stretch::late_ns));
  observer_.catalog().count_loss("stretches_not_kept");
}

void Monitor::save_next() {
  std::vector<std::string> parts = run_.folder.raw_parts();
  std::ranges::copy(observer_.finished_parts(), std::back_inserter(parts));
  shelf_.begin_saving(closed_[0], std::move(parts));
  closed_.pop_front();
}

// A job may start processes for ever. The parts of those that had ended by the last time go.
void Monitor::sweep(Time now) {
  next_sweep_ = now + 2 * kLeadOfCrashNs;
  for (const std::string& part : std::exchange(ended_parts_, {})) {
    capture::remove_raw_part(capture::stem_of(part));
  }
  for (const std::string& part : run_.folder.raw_parts()) {
    const std::optional<capture::PartName> name = capture::parse_part_name(capture::stem_of(part));
    const bool is_of_a_process_here = name && name->pid != 0 && name->host == host_name();
    if (is_of_a_process_here && !is_running(name->pid)) ended_parts_.push_back(part);
  }
}

void Monitor::finish(Observation& /*observation*/) {
  run_.reports.set_collecting(false);
}

// A step that is late only because the program's loop is over is no finding.
void Monitor::save_the_rest(bool has_failed) {
  const Time now = capture::nanoseconds();
  const bool has_recovered = open_ && followed_ && open_->late_ns != 0 &&
                             pulses_[*followed_].clock.last_beat() > open_->late_from;
  if (has_recovered) {
    open_->end = now;
    closed_.push_back(*open_);
  }
  if (has_failed) {
    const Time start = std::max(run_.launched, now - std::min(now, kLeadOfCrashNs));
    closed_.push_back({.reason = Reason::kCrash, .start = start, .end = now, .pid = pid_});
  }
  while (!closed_.empty()) save_next();
  shelf_.wait();
}

}  // namespace waveprof::launch
