#pragma once

#include "trace/select/selection.h"
#include "trace/select/survey.h"

namespace waveprof::trace {

// A rule for Filter: keeps what happened between two times.
class Window {
 public:
  static bool needs_survey(const Selection& selection);
  Window(const Selection& selection, const Survey* survey, Catalog& catalog);

  template <class Row>
    requires requires(Row row) { row.end; }
  bool keep(const Row& row) const {
    return inclusive_ ? holds(row.start) || holds(row.end) : holds(row.start) && holds(row.end);
  }
  bool keep(const Sample& row) const { return holds(row.time); }
  bool keep(const SeriesPoint& row) const { return holds(row.time); }
  bool keep(const PcSample& row) const { return holds(row.time); }
  bool keep(const CallTotal& row) const;

 private:
  bool holds(Time time) const { return time >= start_ && time <= end_; }

  Catalog& catalog_;
  Time start_ = 0;
  Time end_ = UINT64_MAX;
  bool inclusive_;
};

}  // namespace waveprof::trace
