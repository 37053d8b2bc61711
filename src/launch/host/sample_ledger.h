// Decides which of a thread's time becomes samples, and writes them. Time is credited in
// nanoseconds and spent in whole periods. For one thread of the launcher at a time.
#pragma once

#include "launch/host/host_run.h"
#include "launch/host/outside_stacks.h"

namespace waveprof::launch {

class SampleLedger {
 public:
  struct Account {
    capture::SampledThread thread{};
    uint32_t ordinal = 0;  // 0 for the main thread, then in order of creation
    uint64_t cpu_ns = 0;
    uint64_t cpu_balance_ns = 0;
    uint64_t wall_balance_ns = 0;
  };

  // How many samples of each kind.
  struct Due {
    bool any() const { return cpu + wall + overflow > 0; }

    uint32_t cpu = 0;
    uint32_t wall = 0;
    uint32_t overflow = 0;
  };

  // `number` tells the parts of one launcher apart.
  SampleLedger(HostRun& run, uint32_t number);

  OutsideStacks& stacks() { return stacks_; }
  Account open_account(Task task, uint32_t ordinal, std::string_view name);
  void rename(Account& account, std::string_view name);

  Due earn_running(Account& account, model::Time time, uint64_t running_ns);
  bool wants_wall(const Account& account, model::Time time);
  bool wants_overflow(const Account& account, model::Time time);
  bool wants_waits(const Account& account, model::Time time);
  void write(const Account& account, model::Time time, Due due, const Frames& frames);
  void write_wait(const Account& account, capture::WaitSample wait, std::string_view cause,
                  const Frames& frames);
  void note(std::string_view text) { writer_.note(text); }

  void flush_now_and_then(model::Time now);
  void close(model::Catalog& catalog);

 private:
  bool wants(const SampleRule& rule, const Account& account, model::Time time, uint64_t waited_ns);

  HostRun& run_;
  uint64_t cpu_period_ns_;
  uint64_t wall_period_ns_;
  capture::SampleWriter writer_;
  OutsideStacks stacks_;
  double phase_ = 0;
  model::Time next_flush_ = 0;
};

}  // namespace waveprof::launch
