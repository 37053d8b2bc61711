#include "launch/host/sample_ledger.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace waveprof::launch {
namespace {

uint32_t spend(uint64_t& balance_ns, uint64_t period_ns) {
  const uint64_t periods = balance_ns / period_ns;
  balance_ns %= period_ns;
  return periods;
}

}  // namespace

SampleLedger::SampleLedger(HostRun& run, uint32_t number)
    : run_(run),
      cpu_period_ns_(period_ns(run.sampling.cpu_hz)),
      wall_period_ns_(period_ns(run.sampling.wall_hz)),
      writer_(run.samples_part(number)),
      stacks_(run.sampling, writer_) {}

// Threads start at evenly spread points of their periods, so that short ones get their share.
SampleLedger::Account SampleLedger::open_account(Task task, uint32_t ordinal,
                                                 std::string_view name) {
  phase_ = std::fmod(phase_ + std::numbers::phi, 1);
  return {.thread = {task.pid, task.tid, writer_.intern(name)},
          .ordinal = ordinal,
          .cpu_balance_ns = static_cast<uint64_t>(phase_ * cpu_period_ns_),
          .wall_balance_ns = static_cast<uint64_t>(phase_ * wall_period_ns_)};
}

void SampleLedger::rename(Account& account, std::string_view name) {
  account.thread.name = writer_.intern(name);
}

bool SampleLedger::wants(const SampleRule& rule, const Account& account, model::Time time,
                         uint64_t waited_ns) {
  const double duration = run_.sampling.duration_seconds;
  return waited_ns >= rule.delay_seconds * 1e9 &&
         (duration == 0 || time - run_.launched < (rule.delay_seconds + duration) * 1e9) &&
         (rule.threads.empty() || std::ranges::count(rule.threads, account.ordinal) > 0) &&
         run_.reports.is_collecting(account.thread.pid, time);
}

bool SampleLedger::wants_wall(const Account& account, model::Time time) {
  return wall_period_ns_ != 0 && wants(run_.sampling.wall, account, time, time - run_.launched);
}

bool SampleLedger::wants_overflow(const Account& account, model::Time time) {
  return wants(run_.sampling.overflow, account, time, time - run_.launched);
}

bool SampleLedger::wants_waits(const Account& account, model::Time time) {
  return wants(run_.sampling.cpu, account, time, time - run_.launched);
}

SampleLedger::Due SampleLedger::earn_running(Account& account, model::Time time,
                                             uint64_t running_ns) {
  Due due;
  account.cpu_ns += running_ns;
  const SampleRule& rule = run_.sampling.cpu;
  if (cpu_period_ns_ != 0 && wants(rule, account, time, account.cpu_ns)) {
    const uint64_t since_delay = account.cpu_ns - static_cast<uint64_t>(rule.delay_seconds * 1e9);
    due.cpu = spend(account.cpu_balance_ns += std::min(running_ns, since_delay), cpu_period_ns_);
  }
  if (wants_wall(account, time)) {
    due.wall = spend(account.wall_balance_ns += running_ns, wall_period_ns_);
  }
  return due;
}

void SampleLedger::write(const Account& account, model::Time time, Due due, const Frames& frames) {
  const auto add = [&](uint32_t count, uint64_t period, std::string_view event) {
    if (count > 0)
      writer_.add(account.thread, {time, period, writer_.intern(event)}, count, frames);
  };
  add(due.cpu, cpu_period_ns_, "");
  add(due.wall, wall_period_ns_, "wall");
  add(due.overflow, run_.sampling.overflow_event.period, run_.sampling.overflow_event.name);
}

void SampleLedger::write_wait(const Account& account, capture::WaitSample wait,
                              std::string_view cause, const Frames& frames) {
  wait.cause = writer_.intern(cause);
  writer_.add(account.thread, wait, frames);
}

void SampleLedger::flush_now_and_then(model::Time now) {
  constexpr uint64_t kFlushIntervalNs = 100'000'000;
  if (now < next_flush_) return;
  next_flush_ = now + kFlushIntervalNs;
  stacks_.update_jit_names(false);
  writer_.flush();
}

void SampleLedger::close(model::Catalog& catalog) {
  stacks_.update_jit_names(true);
  catalog.count_loss("samples_dropped", writer_.close());
  if (stacks_.met_unknown_python()) {
    catalog.add_note("stacks have no Python frames, which need CPython 3.10 to 3.15");
  }
}

}  // namespace waveprof::launch
