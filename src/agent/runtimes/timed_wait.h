#pragma once

#include "agent/runtimes/wrapping.h"

namespace waveprof::agent {

// Calls a pthread function. The span's value is the object's address, or the thread's id.
template <class Object, class... Rest>
int timed(bool is_wanted, Wrapped& function, Object object, Rest... rest) {
  const auto real = function.as<int(Object, Rest...)>();
  if (!is_wanted || !collecting()) return real(object, rest...);
  const uint64_t start = boundary();
  const int result = real(object, rest...);
  const model::Span span{.start = start,
                         .end = boundary(),
                         .value = reinterpret_cast<uintptr_t>(object),
                         .name = function.name(),
                         .domain = model::Domain::kPthread};
  emit(span, Clock::kTicks);
  return result;
}

}  // namespace waveprof::agent
