// Most files do not say how their spans nest. This holds such spans, and hands them on as an agent
// would have recorded them: with their depths, and each after those inside it.
#pragma once

#include <functional>
#include <span>

#include "base/spill_vector.h"
#include "trace/link/last_used_map.h"
#include "trace/names.h"

namespace waveprof::trace {

class SpanNester {
 public:
  // Of two spans with equal times, the inner is the one with the greater `depth`, or else the
  // first.
  void add(const Span& span);
  // After the last add().
  void deliver(const std::function<void(std::span<const Span>)>& take);

 private:
  using Places = SpillVector<uint32_t>;  // in `spans_`

  bool put_in_order(Places& places) const;
  void set_depths(const Places& places);

  SpillVector<Span> spans_;
  LastUsedMap<std::pair<ThreadId, Domain>, Places> groups_;
};

}  // namespace waveprof::trace
