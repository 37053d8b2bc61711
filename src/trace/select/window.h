#pragma once

#include <algorithm>

#include "trace/select/selection.h"
#include "trace/select/survey.h"

namespace waveprof::trace {

// A time as the user gave it.
struct TimeSpec {
  enum class Kind { kNone, kTimestamp, kIntoRun, kShare };

  // `flag` is for the message, if `text` is no time.
  static TimeSpec parse(std::string_view flag, std::string_view text);

  Kind kind = Kind::kNone;
  Time nanoseconds = 0;
  double percent = 0;
};

// A rule for Filter: keeps what happened between two times.
class Window {
 public:
  Window(const Selection& selection, const Survey& survey, Catalog& catalog);

  Time start() const { return start_; }
  Time end() const { return end_; }

  template <class Row>
    requires requires(Row row) { row.end; }
  bool keep(const Row& row) const {
    return inclusive_ ? holds(row.start) || holds(row.end) : holds(row.start) && holds(row.end);
  }
  // A graph may have been made long before it runs.
  bool keep(const Wait& row) const {
    return row.kind == Wait::Kind::kNodeForNode || holds(row.start) || holds(row.end);
  }
  // A thread may have been blocked since long before, and only the time in the window counts.
  bool keep(OffCpu& row) const {
    row.start = std::max(row.start, start_);
    row.end = std::min(row.end, end_);
    return row.start < row.end;
  }
  bool keep(const Sample& row) const { return holds(row.time); }
  bool keep(const SeriesPoint& row) const { return holds(row.time); }
  bool keep(const MemoryEvent& row) const { return holds(row.time); }
  bool keep(const PcSample& row) const { return holds(row.time); }
  // A stall may have been written long before. Without the row that ends it, it would seem to go
  // on.
  bool keep(const Standstill& row) const {
    return row.cause == Standstill::Cause::kMovedOn || row.end <= end_;
  }
  bool keep(const CallTotal& row) const;

 private:
  bool holds(Time time) const { return time >= start_ && time <= end_; }

  Catalog& catalog_;
  Time start_ = 0;
  Time end_ = UINT64_MAX;
  bool inclusive_;
};

}  // namespace waveprof::trace
