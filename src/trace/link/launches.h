// Leads from GPU work to the call that launched it, by their common correlation id.
#pragma once

#include <span>

#include "base/spill_vector.h"
#include "trace/link/ids.h"
#include "trace/link/last_used_map.h"
#include "trace/names.h"

namespace waveprof::trace {

// A span that has a correlation id. Where a file has no API calls, AMD's tools give GPU work the id
// of the range around its launch, so a range can be one too.
struct Launch {
  Time time;
  uint64_t correlation;
  SpanId span;
  ThreadId thread;
  StringId name;
  uint32_t is_instant : 1;

  // What was open around it. The linker fills these in.
  uint32_t call : 31;  // of an operator; see OperationLinker
  ScopeId range;
  ScopeId caller;
};

// Those of one process, since each process counts its own correlation ids.
class ProcessLaunches {
 public:
  void add(const Span& span, SpanId id) {
    // Filled in place, as copying a struct that was just written stalls the CPU.
    launches_.emplace_back(span.start, span.correlation, id, span.thread, span.name,
                           span.start == span.end ? 1U : 0U);
    order_ = Order::kNone;
  }

  // Gives `take` those whose ids are from `first` on, and forgets them.
  void remove_from(uint64_t first, const auto& take) {
    launches_.erase_if([&](const Launch& launch) {
      if (launch.correlation >= first) take(launch);
      return launch.correlation >= first;
    });
    last_found_ = 0;
  }

  // These two keep the launches in another order than find() does, so do not call them in turns.
  std::span<Launch> by_time();
  bool has_any_during(const Span& span);

  // Null if there is none. `start` is the work's own, which tells apart ids that were used again.
  const Launch* find(uint64_t correlation, Time start);

 private:
  enum class Order { kNone, kTime, kCorrelation };

  SpillVector<Launch> launches_;
  Order order_ = Order::kNone;
  size_t last_found_ = 0;
};

using Launches = LastUsedMap<ProcessId, ProcessLaunches>;

}  // namespace waveprof::trace
