#pragma once

#include <unordered_map>
#include <vector>

#include "base/spill_vector.h"
#include "formats/model_names.h"

namespace waveprof::formats {

// Tells which spans were open on a thread at a given time. Files other than captures do not say
// which range launched a kernel, so it is found this way.
class ScopeIndex {
 public:
  void add(const Span& span) {
    threads_[span.thread].push_back({span.start, span.end, span.name, span.domain});
  }
  // After the last add(). The spans' paths become scopes of `catalog`.
  void finish(Catalog& catalog);
  ScopeId innermost(ThreadId thread, Time time) const;

 private:
  struct Entry {
    Time start;
    Time end;
    StringId name;
    Domain domain;
    ScopeId scope;
    int32_t parent;
  };

  std::unordered_map<ThreadId, SpillVector<Entry>> threads_;
};

}  // namespace waveprof::formats
