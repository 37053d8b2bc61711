#pragma once

#include <vector>

#include "formats/process_trace.h"
#include "trace/names.h"
#include "trace/select/selection.h"

namespace waveprof::trace {

// A rule for Filter: keeps what belongs to certain ranks, processes, threads and GPUs.
class OwnerRule {
 public:
  // The catalog must have them all. It is an Error if it has none that the selection names.
  OwnerRule(const Selection& selection, const Catalog& catalog);

  bool keeps(ProcessId process) const { return is_in(processes_, process); }
  bool keeps(ThreadId thread) const { return is_in(threads_, thread); }

  // Counters and PC samples have no thread, so they go by their kernels.
  template <class Row>
    requires(!requires(Row row) { row.dispatch; } || std::is_same_v<Row, Kernel>)
  bool keep(const Row& row) const {
    if constexpr (requires { row.series; }) {
      const Series& series = catalog_[row.series];
      return keeps(owner_of(catalog_, row)) && has_kept_parts(series);
    } else {
      return keeps(owner_of(catalog_, row)) && has_kept_parts(row);
    }
  }

 private:
  static bool is_in(const std::vector<bool>& kept, auto id) {
    return index_of(id) < kept.size() && kept[index_of(id)];
  }

  bool has_kept_parts(const auto& row) const {
    if constexpr (requires { row.thread; }) {
      if (is_set(row.thread) && !keeps(row.thread)) return false;
    }
    if constexpr (requires { row.device; }) {
      if (is_set(row.device) && !is_in(devices_, row.device)) return false;
    }
    return true;
  }

  const Catalog& catalog_;
  std::vector<bool> processes_;
  std::vector<bool> threads_;
  std::vector<bool> devices_;
};

}  // namespace waveprof::trace
