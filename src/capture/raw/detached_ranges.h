#pragma once

#include <unordered_map>

#include "capture/raw/context.h"

namespace waveprof::capture {

// Pairs range starts with their stops, which may be on other threads and so come in any order.
class DetachedRanges {
 public:
  explicit DetachedRanges(RawContext& context) : context_(context) {}

  void add(const Record& record, uint32_t tid);
  // Emits the ranges.
  void finish(model::Time process_end);

 private:
  RawContext& context_;
  std::unordered_map<uint64_t, model::Span> ranges_;
};

}  // namespace waveprof::capture
