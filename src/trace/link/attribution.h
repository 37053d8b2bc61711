// Works out, for the spans of some whole processes, what was open around each launch.
#pragma once

#include "trace/link/autograd.h"
#include "trace/link/launches.h"
#include "trace/link/open_spans.h"
#include "trace/link/operations.h"

namespace waveprof::trace {

class Attribution {
 public:
  explicit Attribution(Catalog& catalog)
      : catalog_(catalog), autograd_(catalog), operations_(catalog, autograd_) {}

  void add_launch(const Span& span) {
    launches_[catalog_[span.thread].process].add(span, {});
    if (span.value != 0 && is_api(span.domain)) operations_.add_captured(span);
  }
  // A request for memory is placed as a launch is. The events must last until label_requests().
  void add_requests(std::span<MemoryEvent> events, std::span<const uint32_t> order_of_time);
  bool has_launches() const { return !launches_.empty(); }
  // From now on, only the spans that are open at one of the launches are kept.
  void end_launches() { knows_all_launches_ = true; }
  // Of spans with equal times, add the inner one first.
  void add_range_or_call(const Span& span);

  // Call these after the last span. `may_guess` allows work without a launch to go by its own time.
  void label(Kernel& kernel, bool may_guess);
  void label(Copy& copy, bool may_guess);
  void label(Allocation& allocation, bool may_guess);
  void label_requests();

  // How much of the labelled work seems to start well before its launch.
  uint64_t early_work() const { return early_work_; }

 private:
  struct ThreadSpans {
    OpenSpans ranges;
    OpenSpans calls;
  };

  void label_launches();
  void label_launch(Launch& launch);
  void label_work(auto& work, bool may_guess);
  void label_operation(auto& work, ProcessId process, const Launch* launch);
  ScopeId better_path(ScopeId stated, ScopeId found, const Launch& launch) const;
  ScopeId guess_range(ThreadId thread, Time time);

  Catalog& catalog_;
  Launches launches_;
  LastUsedMap<ThreadId, ThreadSpans> threads_;
  Autograd autograd_;
  OperationLinker operations_;
  std::span<MemoryEvent> memory_events_;
  uint64_t early_work_ = 0;
  bool knows_all_launches_ = false;
  bool has_labelled_launches_ = false;
};

}  // namespace waveprof::trace
