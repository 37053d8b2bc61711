// What a selection has to know of the whole trace before it can judge a single row.
#pragma once

#include <set>

#include "trace/link/autograd.h"
#include "trace/select/selection.h"

namespace waveprof::trace {

// Whether a range has this name, or one that fits this shell pattern.
bool fits(const std::string& pattern, std::string_view name);

class Survey : public Sink {
 public:
  static bool is_needed(const Selection& selection);

  Survey(const Selection& selection, const Catalog& catalog);

  bool wants(Table table) const override;
  void on_spans(std::span<const Span> rows) override;
  void on_kernels(std::span<const Kernel> rows) override { widen(rows); }
  void on_copies(std::span<const Copy> rows) override { widen(rows); }
  void on_allocations(std::span<const Allocation> rows) override { widen(rows); }
  void on_samples(std::span<const Sample> rows) override;
  // After the last row.
  void finish() { autograd.finish(launches); }

  // When its first process started, or else its first event.
  Time start_of_run() const;

  Time first = UINT64_MAX;  // of any event
  Time last = 0;
  SpillVector<Span> ranges;           // and marks, that the selection names
  std::set<std::string> range_names;  // of all of them
  // These two are filled only if ranges are selected.
  Launches launches;
  Autograd autograd;

 private:
  void widen(Time start, Time end);
  void widen(const auto& rows) {
    for (const auto& row : rows) widen(row.start, row.end);
  }

  const Selection& selection_;
  const Catalog& catalog_;
  NameTest is_named_;
  bool needs_events_;
};

}  // namespace waveprof::trace
