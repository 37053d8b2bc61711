#include "launch/host/wait_stacks.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "binary/stacks/python_threads.h"
#include "capture/clock.h"
#include "launch/host/wait_cause.h"
#include "launch/stacks/awaited.h"
#include "model/wait_causes.h"

namespace waveprof::launch {
namespace {

// The time between looks varies, so that they do not keep step with a program that sleeps
// regularly. Between these limits it is the samples' period, so that a low rate is cheap here too.
constexpr uint64_t kShortestIntervalNs = 8'000'000;
constexpr uint64_t kLongestIntervalNs = 20'000'000;
// Samples wait while we look, so threads beyond this much work have to wait for the next time.
constexpr uint64_t kMostWorkNs = 400'000;
// A thread with no more seen waits than this may be one of many that each serve one request.
constexpr uint32_t kFewWaits = 4;

void add_at_most_full(uint32_t& sum, uint64_t more) {
  sum = std::min<uint64_t>(sum + more, UINT32_MAX);
}

}  // namespace

void WaitStacks::begins(uint32_t tid) {
  if (run_.sampling.clock_period_ns() == 0) return;
  waiters_[tid].needs_a_look = true;
}

bool WaitStacks::ends(uint32_t tid, Stretch wait, std::span<const Stretch> collected) {
  const auto found = waiters_.find(tid);
  const FollowedThread* thread = tree_.find_thread(tid);
  if (found == waiters_.end() || thread == nullptr) return false;
  Waiter& waiter = found->second;
  waiter.needs_a_look = false;
  // We learn of waits a little late, so a look may have been at a later one than we thought.
  std::optional<Look> look;
  if (waiter.look && waiter.look->time.start <= wait.end) look = std::exchange(waiter.look, {});

  const size_t length = std::bit_width(wait.end - wait.start);
  const bool is_short = length < waiter.unseen_ns.size();
  if (!look || look->time.start < wait.start || look->time.end > wait.end) {
    for (const auto& [start, end] : collected) {
      if (is_short) add_at_most_full(waiter.unseen_ns[length], end - start);
    }
    return false;
  }
  uint32_t unseen_ns = is_short ? take_unseen(*thread, waiter, length) : 0;
  for (const auto& [start, end] : collected) {
    const capture::WaitSample sample{.start = start,
                                     .end = end,
                                     .holder_tid = look->holder_tid,
                                     .unseen_ns = std::exchange(unseen_ns, 0)};
    ledger_.write_wait(thread->account, sample, look->cause, look->frames);
  }
  return true;
}

uint32_t WaitStacks::take_unseen(const FollowedThread& thread, Waiter& waiter, size_t length) {
  uint32_t unseen_ns = std::exchange(waiter.unseen_ns[length], 0);
  const auto left = left_by_ended_threads_.find(thread.task.pid);
  if (thread.account.ordinal != 0 && waiter.seen_waits++ < kFewWaits &&
      left != left_by_ended_threads_.end()) {
    add_at_most_full(unseen_ns, std::exchange(left->second[length], 0));
  }
  return unseen_ns;
}

void WaitStacks::forget(Task task) {
  const auto waiter = waiters_.extract(task.tid);
  const FollowedThread* thread = tree_.find_thread(task.tid);
  if (thread == nullptr || thread->process->thread_count == 1) {
    left_by_ended_threads_.erase(task.pid);
  } else if (waiter && waiter.mapped().seen_waits <= kFewWaits) {
    ByLength& left = left_by_ended_threads_[task.pid];
    for (size_t length = 0; length < left.size(); ++length) {
      add_at_most_full(left[length], waiter.mapped().unseen_ns[length]);
    }
  }
}

void WaitStacks::look_now_and_then(model::Time now) {
  if (now < next_look_) return;
  phase_ = std::fmod(phase_ + std::numbers::phi, 1);
  const uint64_t interval_ns =
      std::clamp(run_.sampling.clock_period_ns(), kShortestIntervalNs, kLongestIntervalNs);
  next_look_ = now + static_cast<uint64_t>((0.5 + phase_) * interval_ns);

  // Threads vanish without a record at an exec, and when records are lost.
  if (waiters_.size() > tree_.threads().size()) {
    std::erase_if(waiters_, [this](const auto& entry) { return !tree_.find_thread(entry.first); });
  }
  std::vector<std::pair<model::Time, uint32_t>> turns;
  for (const auto& [tid, waiter] : waiters_) {
    if (waiter.needs_a_look) turns.emplace_back(waiter.last_look, tid);
  }
  std::ranges::sort(turns);
  const model::Time started = capture::nanoseconds();
  for (const auto& [last_look, tid] : turns) {
    if (capture::nanoseconds() > started + kMostWorkNs) break;
    FollowedThread* thread = tree_.find_thread(tid);
    if (thread == nullptr || !ledger_.wants_waits(thread->account, now)) continue;
    Waiter& waiter = waiters_.at(tid);
    waiter.last_look = now;
    waiter.look = look_at(*thread, waiter);
    waiter.needs_a_look = !waiter.look;
  }
}

void WaitStacks::look_for_gil(const FollowedThread& thread, uint64_t futex, Look& look) {
  ProcessStacks& process = *thread.process->stacks;
  if (process.python == nullptr) return;
  process.python_code.expire_before(look.time.start, thread.task.tid);
  const auto python = binary::PythonThreads::of(process.python->runtime(), process.python_code);
  if (!python) return;
  for (const binary::Gil& gil : python->gils(process.python_code)) {
    if (!gil.has_futex(futex)) continue;
    look.cause = model::wait_cause::kGil;
    // In a container the process has other ids for its threads than we do.
    const FollowedThread* holder = tree_.find_thread(gil.holder_tid);
    const bool is_ours = holder != nullptr && holder->process == thread.process;
    look.holder_tid = is_ours ? gil.holder_tid : find_thread(thread.task.pid, gil.holder_tid).tid;
  }
}

std::optional<WaitStacks::Look> WaitStacks::look_at(FollowedThread& thread, Waiter& waiter) {
  const Task task = thread.task;
  const model::Time started = capture::nanoseconds();
  const std::optional<BlockedAt> call = blocked_at(task);
  if (!call) {
    if (!is_tracing_denied(task)) return std::nullopt;
    ledger_.note(
        fmt::format("the waits of `{}` have no stacks, as the system does not let waveprof trace "
                    "it (it is setuid or not dumpable, or kernel.yama.ptrace_scope forbids it)",
                    thread.name));
    return Look{{started, started}, {ledger_.stacks().label("[blocked]")}};
  }
  // What the last look needed is fetched at once, as the thread may soon run again.
  ThreadStacks& stacks = waiter.stacks;
  stacks.last_python.clear();
  for (OutsideMemory* memory : {&stacks.stack, &stacks.python_frames}) {
    memory->expire_before(started, task.tid);
    memory->fetch();
  }
  ThreadState state{task, started};
  state.registers.set(binary::kRip, call->pc);
  state.registers.set(binary::kRsp, call->stack_pointer);
  Look look{.frames = ledger_.stacks().read(state, *thread.process->stacks, stacks)};
  look.time = {started, std::max(stacks.stack.last_copy(), stacks.python_frames.last_copy())};
  look.cause = cause_of_wait(task, *call, stacks.stack);
  if (call->number == SYS_futex) look_for_gil(thread, call->arguments[0], look);
  // Without the kernel's records, the end of the wait is not known well enough to tell.
  if (thread.process->stacks->follows_proc && blocked_at(task) != call) return std::nullopt;
  return look;
}

}  // namespace waveprof::launch
