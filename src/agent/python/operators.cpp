// Operators that Python code opens itself, as python/waveprof/_triton.py does around launches.
#include "agent/stream.h"

namespace waveprof::agent {
namespace {

WAVEPROF_THREAD_LOCAL Stream operators{model::Domain::kOperator};

}  // namespace

// Returns what waveprof_python_leave_operator() takes.
extern "C" WAVEPROF_EXPORT uint32_t waveprof_python_enter_operator(const char* name) {
  const uint32_t depth = operators.depth();
  if (collecting()) operators.enter(intern(name), ticks());
  return depth;
}

extern "C" WAVEPROF_EXPORT void waveprof_python_leave_operator(uint32_t depth) {
  if (operators.depth() > depth) operators.leave_to(depth, ticks());
}

}  // namespace waveprof::agent
