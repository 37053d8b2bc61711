// What the host asked of the GPU's runtime, in as few bytes as will do.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "base/spill_vector.h"
#include "model/catalog.h"
#include "model/events.h"

namespace waveprof::analysis {

enum class CallKind : uint8_t { kLaunch, kSynchronization, kCopy, kAllocation, kHostWork };
inline constexpr size_t kCallKinds = 5;

CallKind kind_of_call(std::string_view name);

// What a framework spends between two launches, and a GPU between being given work and starting.
inline constexpr uint64_t kLaunchOverheadNs = 50'000;
// The same for Python and PyTorch's dispatcher, on a slow host.
inline constexpr uint64_t kOperatorOverheadNs = 250'000;

inline bool is_gpu_api(model::Domain domain) {
  return domain >= model::Domain::kCudaRuntime && domain <= model::Domain::kHsaFinalizer;
}

struct HostSpan {
  model::Time start;
  model::Time end;
  uint32_t correlation;  // its low bits
  model::StringId name;
};

// What is kept of a process, apart from its threads' calls.
struct ProcessCalls {
  std::vector<model::ThreadId> threads;  // that have calls
  std::vector<model::Wait> waits;
  // Of the series that say how long the agent's hooks took.
  std::vector<model::SeriesPoint> own_time_in_calls;
  std::vector<model::SeriesPoint> own_time_in_operators;
  // When every so-many-th operator began, which tells how many were recorded in some time.
  static constexpr uint64_t kOperatorsInMark = 16;
  std::vector<model::Time> operator_marks;
};

class CallLog {
 public:
  // Keeps the first `most_kept` calls of each thread, and as many of all else of each process.
  CallLog(const model::Catalog& catalog, size_t most_kept)
      : catalog_(catalog), most_kept_(most_kept) {}

  void add(const model::Span& call);
  void add_operator(const model::Span& span) {
    if (++operators_ % ProcessCalls::kOperatorsInMark == 0) mark_operators(span);
  }
  void add(const model::Wait& wait);
  void add(const model::SeriesPoint& point);
  void forget(model::ProcessId process);
  // Call it once, after reading.
  void finish();

  // In order of time, without those that another call made.
  std::span<const HostSpan> of(model::ThreadId thread) const;
  // Null if that call was not kept.
  const HostSpan* find(model::ThreadId thread, uint32_t correlation) const;
  // Whether it has all of the thread's calls that start before that time.
  bool is_whole_until(model::ThreadId thread, model::Time time) const;
  const ProcessCalls& of(model::ProcessId process) const;

  uint64_t sample_period_ns = 0;

 private:
  struct ThreadCalls {
    SpillVector<HostSpan> calls;
    model::Time kept_until = ~model::Time{0};
  };

  void mark_operators(const model::Span& span);

  const model::Catalog& catalog_;
  size_t most_kept_;
  uint64_t operators_ = 0;
  std::vector<ThreadCalls> threads_;
  std::map<model::ProcessId, ProcessCalls> processes_;
};

}  // namespace waveprof::analysis
