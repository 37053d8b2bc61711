#include "capture/raw/detached_ranges.h"

#include <algorithm>
#include <tuple>

namespace waveprof::capture {

using model::Span;

void DetachedRanges::add(const Record& record, uint32_t tid) {
  const auto event = record.as<DetachedRange>();
  const model::Time time = context_.time_of_ticks(event.ticks);
  Span& range = ranges_[event.id];
  if (record.type() == RecordType::kRangeStart) {
    range.start = time;
    range.thread = context_.thread(tid);
    range.name = context_.ids.string(record.header.argument);
  } else if (range.end == 0 || time < range.end) {
    range.end = time;
  }
}

void DetachedRanges::finish(model::Time process_end) {
  std::vector<Span> started;
  for (auto& [id, range] : ranges_) {
    if (range.start == 0) continue;
    range.flags = Span::kDetached;
    if (range.end == 0) {
      range.end = process_end;
      range.flags |= Span::kUnfinished;
      context_.catalog.count_loss("unfinished_spans");
    }
    range.end = std::max(range.end, range.start);
    started.push_back(range);
  }
  std::sort(started.begin(), started.end(), [](const Span& a, const Span& b) {
    return std::tie(a.thread, a.start) < std::tie(b.thread, b.start);
  });
  for (const Span& range : started) context_.events.add(range);
}

}  // namespace waveprof::capture
