#include "launch/stacks/job_looker.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "capture/clock.h"
#include "launch/stacks/awaited.h"
#include "launch/stacks/stall_clock.h"

namespace waveprof::launch {
namespace {

using model::Standstill;
using Awaited = Standstill::Awaited;
using State = Standstill::State;

// A wait with a time limit that is only begun again takes less of a CPU than this.
constexpr double kShareOfWaking = 0.005;
// A thread other than a main one must take this much to count as getting on with the job.
constexpr double kShareOfWorking = 0.02;
constexpr useconds_t kRetryMicroseconds = 200;
constexpr size_t kMostPlaces = 256;

uint64_t hash_of(const Frames& frames) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(frames.data()), frames.size() * sizeof(uint64_t)});
}

// Between two rounds of its work, an agent's own thread sleeps in code that is all ours or libc's.
bool is_agents_own(const binary::NativeStack& stack, const capture::SampleWriter& modules) {
  const auto is_ours_or_libc = [&](const binary::NativeFrame& frame) {
    return frame.in_waveprof ||
           modules.module_path(frame.module_serial).find("/libc.") != std::string_view::npos;
  };
  return stack.complete && std::ranges::any_of(stack.frames, &binary::NativeFrame::in_waveprof) &&
         std::ranges::all_of(stack.frames, is_ours_or_libc);
}

// Nothing if it has ended or is ending, which takes seconds for a process with a GPU.
std::optional<State> state_of(Task task) {
  switch (state_unless_exiting(task)) {
    case 'R':
      return State::kRunning;
    case 'S':
    case 'I':
      return State::kSleeping;
    case 'D':
      return State::kUninterruptible;
    case 'T':
    case 't':
      return State::kStopped;
    default:
      return std::nullopt;
  }
}

}  // namespace

JobLooker::JobLooker(Options options, capture::SampleWriter& writer)
    : options_(std::move(options)), writer_(writer), stacks_(options_.stacks, writer) {}

// Only a thread that has run can have started a thread, a child or another program.
void JobLooker::find_threads(uint32_t pid, Process& process, std::vector<uint32_t>& children) {
  process.has_run = process.threads.empty();
  std::map<uint32_t, Thread> known = std::exchange(process.threads, {});
  for (const Task task : tasks_of(pid)) {
    auto found = known.extract(task.tid);
    Thread& thread = found ? process.threads.insert(std::move(found)).position->second
                           : process.threads[task.tid];
    const std::optional<SchedulerTimes> times = scheduler_times(task);
    const bool was_asleep = thread.last.row.end != 0 && thread.last.row.state != State::kRunning;
    thread.last.has_worked = false;
    const bool has_run = !was_asleep || thread.was_missed || times != thread.times;
    // A lock can change hands while a thread sleeps on it.
    if (!has_run && (thread.last.holder.tid == 0 || thread.last.row.awaited == Awaited::kThread)) {
      thread.last.row.end = now_;
      continue;
    }
    if (!state_of(task)) {
      process.threads.erase(task.tid);
      continue;
    }
    process.has_run = true;
    thread.last.task = task;
    const SchedulerTimes before = std::exchange(thread.times, times.value_or(SchedulerTimes{}));
    due_.push_back({process, thread, has_run, thread.times.running_ns - before.running_ns});
    for (const uint32_t child : children_of(task)) children.push_back(child);
  }
  if (!process.has_run || process.threads.empty()) return;
  const Task task = process.threads.begin()->second.last.task;
  const std::string program = task_file(task, "auxv");
  if (std::exchange(process.program, program) == program) return;
  process.stacks = {.follows_proc = true};
  process.python.reset();
  for (auto& [tid, thread] : process.threads) thread.stacks = {};
}

void JobLooker::read_gils(Process& process, Task task) {
  process.memory.expire_before(capture::nanoseconds(), task.tid);
  if (!process.python && process.stacks.python != nullptr) {
    process.python = binary::PythonThreads::of(process.stacks.python->runtime(), process.memory);
  }
  process.gils = process.python ? process.python->gils(process.memory) : decltype(process.gils){};
}

// The reader of stacks would search all states for each new thread.
void JobLooker::find_python_state(Process& process, Thread& thread) {
  if (!process.python || thread.last.row.end != 0) return;
  if (std::exchange(process.states_read, now_) != now_) {
    OutsideMemory memory(binary::kPageBytes, 0);
    memory.expire_before(now_, thread.last.task.tid);
    process.python_states = process.python->states(memory);
  }
  thread.stacks.python_state = process.python_states[own_tid_of(thread.last.task)];
}

void JobLooker::settle(Visit& visit, ThreadLook look, bool is_same, uint64_t place) {
  Thread& thread = visit.thread;
  const ThreadLook& last = thread.last;
  const bool is_new = last.row.end == 0;
  is_same = is_same && !is_new;
  if (!is_same && last.standing_ns() > 0 && thread.longest_stay_ns.size() < kMostPlaces) {
    uint64_t& longest_ns = thread.longest_stay_ns[thread.place];
    longest_ns = std::max(longest_ns, now_ - last.row.start);
  }
  look.task = last.task;
  look.name = thread.is_ours ? "waveprof" : name_of(look.task);
  look.python_name = last.python_name;
  look.row.start = is_same ? last.row.start : now_;
  look.row.end = now_;
  look.has_worked =
      !is_same && !thread.is_ours &&
      (is_new || look.is_main() || visit.ran_ns > kShareOfWorking * (now_ - last.row.end));
  thread.last = std::move(look);
  thread.place = place;
  thread.was_missed = false;
}

// Returns false if the thread is not blocked, or did not stay so while its stack was read.
bool JobLooker::try_blocked(Visit& visit) {
  Thread& thread = visit.thread;
  const ThreadLook& last = thread.last;
  const Task task = last.task;
  const std::optional<BlockedAt> call = blocked_at(task);
  if (!call) return false;
  ThreadLook look{task, {.state = state_of(task).value_or(State::kRunning)}};
  ThreadState state{task, capture::nanoseconds()};
  state.registers.set(binary::kRip, call->pc);
  state.registers.set(binary::kRsp, call->stack_pointer);
  thread.stacks.last_python.clear();
  look.frames = stacks_.read(state, visit.process.stacks, thread.stacks);
  thread.is_ours |= is_agents_own(stacks_.last_native(), writer_);
  read_gils(visit.process, task);
  if (look.row.state != State::kStopped) {
    describe_wait(*call, visit.process.gils, visit.process.memory, look);
  }
  const std::optional<BlockedAt> after = blocked_at(task);
  if (look.row.state == State::kRunning || !after || after->pc != call->pc ||
      after->stack_pointer != call->stack_pointer) {
    return false;
  }

  // It has run, so this is another wait unless its time was up and it did nothing but wait again.
  bool is_same = look.has(Standstill::kHasTimeLimit) && look.frames == last.frames &&
                 look.row.awaited == last.row.awaited;
  if (look.row.awaited == Awaited::kGil) {
    const auto gil = std::ranges::find(visit.process.gils, look.row.address, &binary::Gil::address);
    is_same &= std::exchange(thread.gil_switches, gil->switches) == gil->switches;
  } else if (look.has(Standstill::kHasTimeLimit)) {
    const std::string transfers = task_file(task, "io");
    is_same &= std::exchange(thread.transfers, transfers) == transfers &&
               visit.ran_ns < kShareOfWaking * (now_ - last.row.end);
  }
  const uint64_t place = hash_of(look.frames);
  settle(visit, std::move(look), is_same || !visit.has_run, place);
  return true;
}

void JobLooker::see_running(Visit& visit, const binary::Registers& registers,
                            std::string_view stack_top) {
  Thread& thread = visit.thread;
  const ThreadLook& last = thread.last;
  if (last.has(Standstill::kHasTimeLimit) &&
      visit.ran_ns < kShareOfWaking * (now_ - last.row.end)) {
    return miss(visit);
  }
  ThreadLook look{last.task, {.state = State::kRunning}};
  const model::Time time = capture::nanoseconds();
  look.frames =
      stacks_.read({last.task, time, registers, stack_top}, visit.process.stacks, thread.stacks);
  OutsideMemory memory(binary::kPageBytes, 0);
  memory.expire_before(time, last.task.tid);
  SpinMark mark = spin_mark(stacks_.last_native(), registers, writer_, memory);
  for (const binary::PythonFrame& frame : thread.stacks.last_python) {
    mark.callers = mark.callers * 31 + (uint64_t{frame.function} << 32 | frame.line);
  }
  const bool is_same =
      mark.is_same_wait(std::exchange(thread.mark, mark)) && last.row.state == State::kRunning;
  if (is_same || mark.is_in_waiting_library) look.row.flags |= Standstill::kSpins;
  settle(visit, std::move(look), is_same, mark.callers);
}

// That says nothing new about a thread that stood, so it is taken to stand on, but does not stall.
void JobLooker::miss(Visit& visit) {
  ThreadLook& last = visit.thread.last;
  const std::optional<State> state = state_of(last.task);
  if (!state) return;
  const bool has_hardly_run = visit.ran_ns < kShareOfWaking * (now_ - last.row.end);
  const bool stood =
      last.has(Standstill::kSpins) || (last.has(Standstill::kHasTimeLimit) && has_hardly_run);
  if (stood) {
    last.row.end = now_;
    visit.thread.was_missed = true;
    return;
  }
  ThreadLook look{last.task, {.state = *state}};
  visit.thread.mark = {};
  settle(visit, std::move(look), false, 0);
}

// A thread may block or wake at any moment, so both ways are tried until one works.
void JobLooker::visit_all(std::vector<Visit> visits) {
  std::list<Visit> pending(std::make_move_iterator(visits.begin()),
                           std::make_move_iterator(visits.end()));
  const auto is_done = [this](Visit& visit) {
    const Task task = visit.thread.last.task;
    find_python_state(visit.process, visit.thread);
    if (!(visit.probe && visit.probe->stops_thread()) && try_blocked(visit)) return true;
    if (!visit.probe) {
      const std::optional<State> state = state_of(task);
      if (state && state != State::kRunning && !task_file(task, "syscall").empty()) return false;
      if (state == State::kRunning) visit.probe.emplace(task, options_.may_stop(task.pid));
    }
    bool was_seen = false;
    if (visit.probe) {
      visit.probe->proceed([&](const binary::Registers& registers, std::string_view stack_top) {
        see_running(visit, registers, stack_top);
        was_seen = true;
      });
    }
    const bool is_pending = visit.probe && visit.probe->is_pending();
    if (was_seen && is_pending) unfinished_stops_.push_back(std::move(*visit.probe));
    if (!was_seen && !is_pending) miss(visit);
    return was_seen || !is_pending;
  };
  pending.remove_if(is_done);
  const model::Time limit = capture::nanoseconds() + options_.patience_ns;
  do {
    if (!pending.empty() || !unfinished_stops_.empty()) usleep(kRetryMicroseconds);
    pending.remove_if(is_done);
    serve_stops();
  } while ((!pending.empty() || !unfinished_stops_.empty()) && capture::nanoseconds() < limit);
  for (Visit& visit : pending) {
    miss(visit);
    if (visit.probe && visit.probe->stops_thread()) {
      unfinished_stops_.push_back(std::move(*visit.probe));
    }
  }
}

bool JobLooker::serve_stops() {
  unfinished_stops_.remove_if([](RegisterProbe& probe) {
    probe.proceed([](const binary::Registers&, std::string_view) {});
    return !probe.is_pending();
  });
  return !unfinished_stops_.empty();
}

void JobLooker::finish() {
  stacks_.update_jit_names(true);
  const model::Time limit = capture::nanoseconds() + 1'000'000'000;
  while (serve_stops() && capture::nanoseconds() < limit) {
    for (const RegisterProbe& probe : unfinished_stops_) probe.hurry();
    usleep(kRetryMicroseconds);
  }
}

void JobLooker::mark_gil_holders(Process& process) {
  const Task task = process.threads.begin()->second.last.task;
  read_gils(process, task);
  for (auto& [tid, thread] : process.threads) thread.last.row.flags &= ~Standstill::kHoldsGil;
  for (const binary::Gil& gil : process.gils) {
    const auto holder = process.threads.find(find_thread(task.pid, gil.holder_tid).tid);
    if (holder == process.threads.end()) continue;
    Standstill& row = holder->second.last.row;
    if (row.awaited != Awaited::kGil) row.flags |= Standstill::kHoldsGil;
  }
}

// Names seldom change, and finding them means a search of all modules.
void JobLooker::add_python_names(Process& process) {
  constexpr uint64_t kLifetimeNs = 10'000'000'000;
  bool is_due = now_ >= process.names_due;
  for (auto& [tid, thread] : process.threads) {
    is_due |= thread.stacks.python_state != 0 && !std::exchange(thread.was_named, true);
  }
  if (!process.python || !is_due) return;
  const Task task = process.threads.begin()->second.last.task;
  OutsideMemory memory(binary::kPageBytes, 0);
  memory.expire_before(now_, task.tid);
  for (const auto& [own_tid, name] : process.python->names(memory)) {
    const auto thread = process.threads.find(find_thread(task.pid, own_tid).tid);
    if (thread != process.threads.end()) thread->second.last.python_name = name;
  }
  process.names_due = now_ + kLifetimeNs;
}

JobLook JobLooker::look() {
  now_ = capture::nanoseconds();
  std::vector<uint32_t> pids;
  pids.reserve(processes_.size());
  for (const auto& [pid, process] : processes_) pids.push_back(pid);
  while (!pids.empty()) {
    std::vector<uint32_t> children;
    for (const uint32_t pid : pids) find_threads(pid, processes_[pid], children);
    std::erase_if(children, [this](uint32_t child) {
      return processes_.contains(child) || std::cmp_equal(child, getpid());
    });
    pids = std::move(children);
  }
  visit_all(std::exchange(due_, {}));
  stacks_.update_jit_names(false);
  for (auto& [pid, process] : processes_) {
    std::erase_if(process.threads,
                  [this](const auto& entry) { return entry.second.last.row.end != now_; });
  }
  std::erase_if(processes_, [](const auto& entry) { return entry.second.threads.empty(); });

  JobLook all;
  for (auto& [pid, process] : processes_) {
    if (process.has_run) {
      mark_gil_holders(process);
      add_python_names(process);
    }
    for (auto& [tid, thread] : process.threads) {
      const auto longest = thread.longest_stay_ns.find(thread.place);
      const uint64_t longest_ns = longest == thread.longest_stay_ns.end() ? 0 : longest->second;
      if (!thread.was_missed) {
        thread.last.is_stalled =
            thread.last.standing_ns() >= patience_ns(options_.least_stall_ns, longest_ns);
      }
      all.push_back(thread.last);
    }
  }
  return all;
}

}  // namespace waveprof::launch
