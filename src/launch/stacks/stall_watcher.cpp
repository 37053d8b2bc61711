#include "launch/stacks/stall_watcher.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/files.h"
#include "capture/clock.h"
#include "capture/part_name.h"
#include "capture/raw/part.h"
#include "model/stacks_note.h"

namespace waveprof::launch {
namespace {

using model::Standstill;
using Awaited = Standstill::Awaited;
using Cause = Standstill::Cause;

constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kSecond = 1000 * kMillisecond;
constexpr uint32_t kPartNumber = 2;

constexpr uint64_t kFirstLookNs = 200 * kMillisecond;
constexpr uint64_t kLooksInLeastStall = 4;
constexpr uint64_t kLongestUsualIntervalNs = kSecond;
// With very many threads, looks become rarer.
constexpr uint64_t kRestPerWork = 100;
constexpr uint64_t kLongestIntervalNs = 10 * kSecond;
constexpr uint64_t kLookPatienceNs = 20 * kMillisecond;
// A signal may reach the program this much sooner than us.
constexpr uint64_t kSignalLeadNs = 100 * kMillisecond;
// For so long after a signal, where a program stands is taken to follow from that signal.
constexpr uint64_t kCleanUpNs = 60 * kSecond;
// A launcher such as mpirun ends its ranks one by one, and we want a look with all of them.
constexpr uint64_t kBreakUpNs = 2 * kSecond;
constexpr size_t kMostEndedProcesses = 64;

model::Time time_of(const JobLook& look) {
  return look.empty() ? 0 : look.front().row.end;
}

// Others may be at work while such a thread is stuck.
bool stalls_the_job(const ThreadLook& thread) {
  const Awaited awaited = thread.row.awaited;
  return thread.is_stalled && (awaited == Awaited::kMutex || awaited == Awaited::kReadWriteLock ||
                               awaited == Awaited::kFileLock || awaited == Awaited::kGil ||
                               (thread.is_main() && thread.has(Standstill::kSpins)));
}

JobLooker::Options looker_options(HostRun& run, uint64_t least_stall_ns) {
  // Whoever has turned sampling off does not expect threads to be stopped.
  const auto may_stop = [&run](uint32_t pid) {
    return run.sampling.clock_period_ns() != 0 &&
           run.reports.tracing_of(pid, capture::nanoseconds()) == AgentReports::Tracing::kHarmless;
  };
  return {run.sampling, kLookPatienceNs, least_stall_ns, may_stop};
}

}  // namespace

StallWatcher::StallWatcher(HostRun& run)
    : run_(run),
      least_stall_ns_(static_cast<uint64_t>(run.plan.stall_seconds * 1e9)),
      writer_(run.samples_part(kPartNumber)),
      looker_(looker_options(run, least_stall_ns_), writer_),
      clock_(least_stall_ns_, run.launched) {}

void StallWatcher::start(Observation& /*observation*/, uint32_t pid) {
  for (const uint32_t first : run_.first_processes(pid)) looker_.follow(first);
  next_look_ = capture::nanoseconds() + std::min(kFirstLookNs, least_stall_ns_);
}

uint64_t StallWatcher::poll(Observation& /*observation*/) {
  if (capture::nanoseconds() >= next_look_) look();
  if (looker_.serve_stops()) return kMillisecond / 4;
  return next_look_ - std::min(next_look_, capture::nanoseconds());
}

void StallWatcher::look() {
  const uint64_t work_started = capture::read_clock(CLOCK_THREAD_CPUTIME_ID);
  JobLook fresh = looker_.look();
  if (!fresh.empty()) {
    before_latest_ = std::exchange(latest_, std::move(fresh));
    keep_ended_processes();
    judge_job(time_of(latest_));
    write_changes(time_of(latest_));
  }
  const uint64_t work_ns = capture::read_clock(CLOCK_THREAD_CPUTIME_ID) - work_started;
  // Now and then the work is opening libraries, which is no reason to rest.
  const uint64_t rest_ns = std::min(work_ns, std::exchange(last_work_ns_, work_ns)) * kRestPerWork;
  const uint64_t usual_ns = std::min(least_stall_ns_ / kLooksInLeastStall, kLongestUsualIntervalNs);
  next_look_ = capture::nanoseconds() + std::clamp(rest_ns, usual_ns, kLongestIntervalNs);
}

// Whether a signal ended them is known only when the recording ends.
void StallWatcher::keep_ended_processes() {
  std::set<uint32_t> living;
  for (const ThreadLook& thread : latest_) living.insert(thread.task.pid);
  uint32_t last_pid = 0;
  for (const ThreadLook& thread : before_latest_) {
    if (living.contains(thread.task.pid)) continue;
    if (std::exchange(last_pid, thread.task.pid) != thread.task.pid)
      ended_processes_.emplace_back();
    ended_processes_.back().push_back(thread);
    if (thread.is_main() && thread.is_stalled) breaks_up_until_ = time_of(latest_) + kBreakUpNs;
  }
  while (ended_processes_.size() > kMostEndedProcesses) ended_processes_.pop_front();
}

void StallWatcher::judge_job(model::Time now) {
  if (std::ranges::any_of(latest_, &ThreadLook::has_worked)) clock_.saw_progress(now);
  stalled_since_ = clock_.stalled_since(now);
  for (const ThreadLook& thread : latest_) {
    if (!stalls_the_job(thread)) continue;
    stalled_since_ = std::min(stalled_since_.value_or(now), thread.row.start);
  }
  if (!stalled_since_) return;
  is_worth_keeping_ = true;
  if (now >= breaks_up_until_ || last_stalled_.empty()) last_stalled_ = latest_;
}

void StallWatcher::write_moved_on(const Written& written, model::Time now) {
  write_look(writer_, {written.task, {.start = written.start, .end = now}}, Cause::kMovedOn);
}

// A thread is written when it stalls and when it moves on. In between, ever more seldom, one thread
// of its process is written again, which shows for how long all of them were known to stand.
void StallWatcher::write_changes(model::Time now) {
  constexpr uint64_t kAgePerInterval = 8;
  std::map<uint32_t, Written> before = std::exchange(written_, {});
  std::vector<const ThreadLook*> newly_stalled;
  for (const ThreadLook& thread : latest_) {
    if (!thread.is_stalled) continue;
    written_[thread.task.tid] = {thread.task, thread.row.start};
    const auto known = before.find(thread.task.tid);
    if (known != before.end() && known->second.start == thread.row.start) {
      before.erase(known);
    } else {
      newly_stalled.push_back(&thread);
    }
  }
  for (const auto& [tid, written] : before) write_moved_on(written, now);
  if (!newly_stalled.empty()) last_new_stall_ = now;
  if (now - last_write_ >= (now - last_new_stall_) / kAgePerInterval) {
    last_write_ = now;
    uint32_t last_pid = 0;
    for (const ThreadLook& thread : latest_) {
      // Those that move are written too, as they may be what the stalled ones wait for.
      const bool is_due = thread.is_stalled
                              ? std::exchange(last_pid, thread.task.pid) != thread.task.pid ||
                                    thread.holder.tid != 0 ||
                                    std::ranges::count(newly_stalled, &thread) > 0
                              : !newly_stalled.empty();
      if (is_due)
        write_look(writer_, thread, thread.is_stalled ? Cause::kStalled : Cause::kMovedOn);
    }
  }
  writer_.flush();
}

void StallWatcher::write_ending(const JobLook& look) {
  if (look.empty() || (ending_was_stalled_ && time_of(look) < ending_time_ + kCleanUpNs)) return;
  for (ThreadLook thread : look) {
    thread.row.signal = signal_;
    if (thread.is_stalled) write_look(writer_, thread, Cause::kStalled);
    write_look(writer_, thread, Cause::kEnded);
  }
  writer_.flush();
  ending_time_ = time_of(look);
  ending_was_stalled_ = ending_time_ == time_of(last_stalled_);
}

void StallWatcher::on_signal(int signal) {
  if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGQUIT &&
      signal != SIGABRT) {
    return;
  }
  signal_ = signal;
  const bool may_show_its_effect = capture::nanoseconds() < time_of(latest_) + kSignalLeadNs;
  write_ending(may_show_its_effect && !before_latest_.empty() ? before_latest_ : latest_);
}

// A timeout of the program's own, or a signal that we did not see, ends a stall before the program
// ends. So a stall counts if the program then failed in less time than the stall had lasted.
void StallWatcher::write_failure(const Outcome& outcome) {
  const model::Time now = capture::nanoseconds();
  if (ending_time_ != 0 && now < ending_time_ + kCleanUpNs) return;
  signal_ = outcome.signal;
  model::Time stall_start = 0;
  for (const ThreadLook& thread : last_stalled_) {
    if (thread.is_stalled) stall_start = std::max(stall_start, thread.row.start);
  }
  const uint64_t stall_ns = std::max(time_of(last_stalled_) - stall_start, least_stall_ns_);
  const uint64_t unseen_ns = next_look_ - std::min(next_look_, time_of(latest_));
  if (!last_stalled_.empty() && now - time_of(last_stalled_) < stall_ns + unseen_ns) {
    write_ending(last_stalled_);
  } else if (outcome.signal != 0) {
    write_ending(latest_);
  }
}

void StallWatcher::write_killed_processes(Observation& observation) {
  for (const JobLook& process : ended_processes_) {
    const model::Process row = observation.catalog()[observation.process(process[0].task.pid)];
    const bool was_in_ending = ending_time_ != 0 && time_of(process) >= ending_time_;
    if ((row.flags & model::Process::kUnclosed) == 0 || was_in_ending) continue;
    is_worth_keeping_ = true;
    for (const ThreadLook& thread : process) write_look(writer_, thread, Cause::kEnded);
  }
}

void StallWatcher::finish(Observation& /*observation*/) {
  looker_.finish();
  if (!run_.is_attached) return;
  // We are not its parent, but an agent that has not been detached closes its part only at exit.
  for (const std::string& part : run_.folder.raw_parts()) {
    const capture::PartHeader header = capture::read_part_header(capture::stem_of(part));
    if ((header.flags & capture::PartHeader::kClosed) != 0) exited_.insert(header.pid);
  }
}

void StallWatcher::close(Observation& observation, const std::optional<Outcome>& outcome) {
  if (outcome) {
    if (outcome->status != 0) write_failure(*outcome);
    for (const auto& [tid, written] : written_) write_moved_on(written, capture::nanoseconds());
    before_latest_ = std::exchange(latest_, {});
    keep_ended_processes();
    write_killed_processes(observation);
  } else {
    for (const ThreadLook& thread : latest_) {
      const bool is_stalled = thread.is_stalled && !exited_.contains(thread.task.pid);
      write_look(writer_, thread, is_stalled ? Cause::kStalled : Cause::kMovedOn);
      is_worth_keeping_ |= is_stalled && thread.is_main();
    }
  }
  observation.catalog().count_loss("standstills_dropped", writer_.close());
  if (ending_time_ != 0) observation.catalog().add_note(model::kStacksNote);
  // The idle threads of a job that always got on are of no interest.
  if (is_worth_keeping_ || ending_time_ != 0) return;
  for (const char* suffix : {capture::kHeadSuffix, capture::kLogSuffix}) {
    remove_tree(run_.samples_part(kPartNumber).stem + suffix);
  }
}

}  // namespace waveprof::launch
