// Keeps the program's threads from going on after their present call of CUDA, so that CUPTI can be
// shut down while no call is under way. They cannot be kept at the start of a call instead: CUPTI
// would go on with memory that it has freed by then.
#pragma once

#include <cstdint>

namespace waveprof::cuda {

// From now on calls are counted. A process that keeps CUPTI to its end is spared that.
void put_up_gate();

// Around each call. The second waits while the gate is closed.
void enter_call();
void leave_call();

// The calls of the thread that makes it go through.
class ClosedGate {
 public:
  ClosedGate();
  ClosedGate(const ClosedGate&) = delete;
  ClosedGate& operator=(const ClosedGate&) = delete;
  ~ClosedGate();

  bool is_nobody_inside() const;
  // Since it closed, or since the last thread came to wait at it.
  uint64_t quiet_ns() const;
};

// CUPTI has gone, so the end of a call that it announced will not be reported.
void forget_calls();

}  // namespace waveprof::cuda
