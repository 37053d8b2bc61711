#pragma once

#include "model/trace.h"
#include "trace/link/ids.h"

namespace waveprof::trace {

// Every row of a recording, linked and selected, for work that must sort them or follow them by id.
// trace/links.h leads from one row to another.
class Store : public model::Trace {
 public:
  const model::Span& operator[](SpanId id) const { return spans[model::index_of(id) - 1]; }
  SpanId id_of(const model::Span& span) const { return SpanId(&span - spans.data() + 1); }

  uint32_t work_count() const { return kernels.size() + copies.size(); }
  WorkId id_of(const model::Kernel& kernel) const { return WorkId(&kernel - kernels.data() + 1); }
  WorkId id_of(const model::Copy& copy) const {
    return WorkId(kernels.size() + (&copy - copies.data()) + 1);
  }
  // Calls `visit` with the kernel or the copy.
  auto visit(WorkId id, const auto& visit) const {
    const uint32_t place = model::index_of(id) - 1;
    return place < kernels.size() ? visit(kernels[place]) : visit(copies[place - kernels.size()]);
  }
};

}  // namespace waveprof::trace
