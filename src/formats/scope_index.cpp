#include "formats/scope_index.h"

#include <algorithm>
#include <tuple>

namespace waveprof::formats {

void ScopeIndex::finish(Catalog& catalog) {
  for (auto& [thread, entries] : threads_) {
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
      return std::tie(a.start, b.end) < std::tie(b.start, a.end);
    });
    int32_t open = -1;
    for (Entry& entry : entries) {
      while (open >= 0 && entries[open].end <= entry.start) open = entries[open].parent;
      entry.parent = open;
      entry.scope =
          catalog.add(Scope{open < 0 ? ScopeId{} : entries[open].scope, entry.name, entry.domain});
      open = static_cast<int32_t>(&entry - entries.data());
    }
  }
}

ScopeId ScopeIndex::innermost(ThreadId thread, Time time) const {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return {};
  const SpillVector<Entry>& entries = found->second;
  const auto later = std::partition_point(entries.begin(), entries.end(),
                                          [&](const Entry& entry) { return entry.start <= time; });
  auto at = static_cast<int32_t>(later - entries.begin()) - 1;
  while (at >= 0 && entries[at].end < time) at = entries[at].parent;
  return at < 0 ? ScopeId{} : entries[at].scope;
}

}  // namespace waveprof::formats
