// Tells which of one thread's spans are open at a time, as a path of names. Spans may overlap
// without nesting, and the path has them all.
//
// It walks backward in time. Spans are recorded as they end, so they are mostly in order for that.
#pragma once

#include <vector>

#include "base/spill_vector.h"
#include "trace/names.h"

namespace waveprof::trace {

class OpenSpans {
 public:
  // Of spans with equal times, add the inner one first.
  void add(const Span& span) { spans_.emplace_back(span.start, span.end, span.name, span.domain); }

  // The path at `time`, which must not be later than that of the call before. It continues `outer`.
  // A span's end is outside it, unless `is_instant` says that what is asked about takes no time.
  ScopeId path_at(Time time, bool is_instant, ScopeId outer, Catalog& catalog);

  // The path at any time, in any order. Do not go back to path_at() after it.
  ScopeId look_up(Time time, Catalog& catalog);

 private:
  struct Interval {
    Time start;
    Time end;
    StringId name;
    Domain domain;
  };

  struct Open {
    Interval span;
    Time latest_start;  // of this and those around it
    ScopeId path;       // made when it is asked for
  };

  void restart();
  void push(const Interval& span);
  void close_all_after(Time time);

  SpillVector<Interval> spans_;  // by end
  size_t unseen_ = 0;            // those before this place
  bool has_started_ = false;
  std::vector<Open> open_;
  size_t with_path_ = 0;  // how many of `open_`
  ScopeId outer_{};
  SpillVector<std::pair<Time, ScopeId>> changes_;  // for look_up(), the latest first
};

}  // namespace waveprof::trace
