// Leads from one row of a store to another: from a kernel to its launch, from that to the very
// operator, range and call around it, and from a wait to what it waited for.
//
// Rows carry only paths of names, which is all that a summary needs. These links cost memory for
// every span, so they are made when something asks for them.
#pragma once

#include <unordered_map>
#include <vector>

#include "trace/arguments.h"
#include "trace/link/ids.h"
#include "trace/names.h"
#include "trace/store.h"

namespace waveprof::trace {

// The innermost spans around one. Those of autograd's thread go on into the thread that waits.
struct SpanLinks {
  SpanId parent;  // of any kind
  SpanId range;
  SpanId op;
  SpanId call;               // an instrumented or Python function
  SpanId forward;            // in a backward pass: the operator whose gradient this computes
  bool forward_is_inferred;  // from names and order, as the input has no sequence numbers
};

struct WorkLinks {
  SpanId launch;
  WorkId previous;  // in its stream
};

// A call that made the host, or a stream, wait for GPU work.
struct Dependency {
  SpanId call;
  WorkId waiter;     // the stream's next work, or a graph's node; none if the host waited
  WorkId awaited;    // the last to end of what it waited for
  bool is_inferred;  // from times, as the input does not name the stream or event
};

class Links {
 public:
  // Ids are places in the store, whose rows must then stay as they are.
  explicit Links(const Store& store);

  const SpanLinks& of(SpanId id) const { return spans_[index_of(id)]; }
  const WorkLinks& of(WorkId id) const { return work_[index_of(id)]; }
  // In the order of their calls' ids.
  std::span<const Dependency> dependencies() const { return dependencies_; }
  const Arguments& arguments_of(SpanId id);

 private:
  const Store& store_;
  SpillVector<SpanLinks> spans_;  // the first of each is for "none", and leads nowhere
  SpillVector<WorkLinks> work_;
  SpillVector<Dependency> dependencies_;
  std::unordered_map<StringId, Arguments> arguments_;  // by details
};

}  // namespace waveprof::trace
