// What the findings need of the host, kept in as few bytes as will do: explaining an idle gap joins
// GPU work with what its launching thread did, and these arrive in no particular order.
#pragma once

#include <map>
#include <vector>

#include "analysis/steps/call_log.h"
#include "analysis/summary/busy_time.h"
#include "base/spill_vector.h"
#include "model/sink.h"

namespace waveprof::analysis {

struct HostSample {
  model::Time time;
  model::StackId stack;
  uint32_t nanoseconds;
};

// One of the waits in which the launcher looked at the thread.
struct HostWait {
  model::Time start;
  model::Time end;
  uint64_t nanoseconds;  // with the unseen waits that it stands for
  model::StackId stack;
  model::StringId cause;
  model::ThreadId holder;  // of the GIL
};

// Each in order of time, after Activity::sort().
struct ThreadActivity {
  SpillVector<HostSpan> named_spans;  // all but GPU calls, if long enough to explain a gap
  SpillVector<HostSample> samples;
  SpillVector<HostWait> waits;
  SpillVector<Interval> preemptions;  // if long enough to explain a gap; in no order
  std::vector<Interval> loading;      // in a data loader
  uint64_t lock_wait_ns = 0;
  uint64_t cpu_ns = 0;  // of its samples
  uint64_t preempted_ns = 0;
};

struct Tally {
  uint64_t count = 0;
  uint64_t nanoseconds = 0;
  uint64_t bytes = 0;
};

class Activity : public model::Sink {
 public:
  Activity(const model::Catalog& catalog, const CallLog& calls) : catalog(catalog), calls(calls) {}

  const model::Catalog& catalog;
  const CallLog& calls;
  // Collecting counters or PC samples stops a GPU around each kernel, so its gaps mean nothing.
  std::vector<uint8_t> is_disturbed;  // by device
  std::vector<ThreadActivity> of_thread;
  std::vector<model::Span> late_steps;  // that a monitor saw
  std::vector<uint32_t> private_bytes;  // by a kernel's name: the most of any launch
  std::map<std::pair<model::StringId, uint64_t>, Tally> lock_waits;  // by call and address

  bool wants(model::Table table) const override;
  void on_spans(std::span<const model::Span> spans) override;
  void on_kernels(std::span<const model::Kernel> kernels) override;
  void on_samples(std::span<const model::Sample> samples) override;
  void on_off_cpu(std::span<const model::OffCpu> waits) override;
  void on_counter_values(std::span<const model::CounterValue> values) override;
  void on_pc_samples(std::span<const model::PcSample> samples) override;

  // Call it once, after reading.
  void sort();
  // Those that one of XLA's workers waits for while it does nothing itself: the other workers, and
  // then the thread that calls XLA. None for any other thread.
  std::span<const model::ThreadId> awaited_by(model::ThreadId thread) const;

 private:
  std::map<model::ProcessId, std::vector<model::ThreadId>> xla_threads_;
};

}  // namespace waveprof::analysis
