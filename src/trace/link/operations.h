// Gives GPU work its Operation: the operators around its launch, with their inputs, module and
// line. A backward pass gets the last two from its forward pass, and a graph all from its capture.
#pragma once

#include "trace/link/autograd.h"
#include "trace/link/python_sites.h"

namespace waveprof::trace {

class OperationLinker {
 public:
  OperationLinker(Catalog& catalog, const Autograd& autograd)
      : catalog_(catalog), autograd_(autograd), python_(catalog), calls_(1) {}

  // An operator or a Python call. Of spans with equal times, add the inner one first.
  void add(const Span& span);
  // A launch that made a graph's node instead of work.
  void add_captured(const Span& launch);

  // After the last add(), and after `autograd` is finished. Sets each launch's `call`.
  void find_calls(Launches& launches);

  // The correlation id of the launch that made the node; 0 if it is not known.
  uint64_t origin_of(ProcessId process, uint64_t node) const;
  // `origin` is that id, if `launch` is such a launch.
  std::pair<OperationId, OperatorMarks> label(const Launch& launch, uint64_t origin);
  OperationId operation_at(const Launch& launch) const { return calls_[launch.call].operation; }

 private:
  struct HeldSpan {
    Time start;
    Time end;
    uint64_t sequence;  // plus 1
    StringId name;
    StringId details;
    StringId site;
    bool is_python;
    bool is_backward;
  };

  // One call of an operator, with a launch in it.
  struct Call {
    OperationId operation;
    uint32_t outer;
    // Which work has the marks: 0 while none has, and in a graph the origin's id.
    uint32_t marked = 0;
    uint32_t marked_directly = 0;
  };

  struct OpenOperator {
    Time start;
    Time end;
    Operation row;
    uint32_t call = 0;  // made at the first launch
  };

  struct OpenPython {
    Time start;
    Time end;
    PythonSites::Context context;
  };

  struct Forward {
    uint64_t sequence;
    Time start;
    StringId site;
  };

  struct OfThread {
    SpillVector<HeldSpan> spans;
    size_t next = 0;
    std::vector<OpenOperator> operators;
    std::vector<OpenPython> python;
    SpillVector<Forward> forward;  // by sequence number
  };

  void advance(ThreadId id, Time time);
  void enter(ThreadId id, OfThread& thread, const HeldSpan& span);
  StringId site_of(OfThread& thread, const HeldSpan& span);
  StringId forward_site(ThreadId id, const HeldSpan& node);
  uint32_t open_call(OfThread& thread);

  Catalog& catalog_;
  const Autograd& autograd_;
  PythonSites python_;
  LastUsedMap<ThreadId, OfThread> threads_;
  SpillVector<Call> calls_;  // the first stands for none
  std::map<ProcessId, std::unordered_map<uint64_t, uint64_t>> origins_;
  bool has_operators_ = false;
};

}  // namespace waveprof::trace
