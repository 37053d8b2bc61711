#include "trace/link/nesting.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace waveprof::trace {

void SpanNester::add(const Span& span) {
  groups_[{span.thread, span.domain}].push_back(spans_.size());
  spans_.push_back(span);
}

// Returns whether they were in order already.
bool SpanNester::put_in_order(Places& places) const {
  const auto ends_first = [this](uint32_t first, uint32_t second) {
    const Span& a = spans_[first];
    const Span& b = spans_[second];
    return std::tie(a.end, b.start, b.depth) < std::tie(b.end, a.start, a.depth);
  };
  if (std::is_sorted(places.begin(), places.end(), ends_first)) return true;
  std::stable_sort(places.begin(), places.end(), ends_first);
  return false;
}

void SpanNester::set_depths(const Places& places) {
  std::vector<const Span*> around;
  for (size_t i = places.size(); i-- > 0;) {
    Span& span = spans_[places[i]];
    // A span of no length that touches the start of another is before it, not inside it.
    while (!around.empty() &&
           (around.back()->start > span.start || around.back()->start == span.end)) {
      around.pop_back();
    }
    span.depth = around.size();
    around.push_back(&span);
  }
}

void SpanNester::deliver(const std::function<void(std::span<const Span>)>& take) {
  constexpr size_t kBatchRows = 2048;
  bool was_in_order = true;
  for (auto& [owner, places] : groups_) {
    was_in_order &= put_in_order(places);
    set_depths(places);
  }
  std::vector<Span> batch;
  const auto deliver_at = [&](uint32_t place) {
    batch.push_back(spans_[place]);
    if (batch.size() < kBatchRows) return;
    take(batch);
    batch.clear();
  };
  // A conversion then keeps the order of its input's rows.
  if (was_in_order) {
    for (uint32_t place = 0; place < spans_.size(); ++place) deliver_at(place);
  } else {
    for (const auto& [owner, places] : groups_)
      std::for_each(places.begin(), places.end(), deliver_at);
  }
  if (!batch.empty()) take(batch);
}

}  // namespace waveprof::trace
