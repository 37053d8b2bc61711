#include "trace/select/survey.h"

#include <algorithm>
#include <tuple>

namespace waveprof::trace {
namespace {

class Surveyor : public Sink {
 public:
  Surveyor(Survey& survey, const Selection& selection)
      : survey_(survey),
        with_launches_(selection.needs_ranges()),
        with_ranges_(with_launches_ || selection.has_markers()) {}

  bool wants(Table table) const override {
    return table >= Table::kSpans && table <= Table::kSamples;
  }

  void on_spans(std::span<const Span> rows) override {
    widen(rows);
    for (const Span& span : rows) {
      if (with_ranges_ && is_range(span.domain)) survey_.ranges.push_back(span);
      if (with_launches_ && span.correlation != 0) {
        survey_.launches.push_back({{}, span.thread, span.correlation, span.start});
      }
    }
  }
  void on_kernels(std::span<const Kernel> rows) override { widen(rows); }
  void on_copies(std::span<const Copy> rows) override { widen(rows); }
  void on_allocations(std::span<const Allocation> rows) override { widen(rows); }
  void on_samples(std::span<const Sample> rows) override {
    for (const Sample& sample : rows) widen(sample.time, sample.time);
  }

 private:
  void widen(Time start, Time end) {
    if (end == 0) return;  // it has no times
    survey_.first = std::min(survey_.first, start);
    survey_.last = std::max(survey_.last, end);
  }

  void widen(const auto& rows) {
    for (const auto& row : rows) widen(row.start, row.end);
  }

  Survey& survey_;
  bool with_launches_;
  bool with_ranges_;
};

bool by_correlation(const Survey::Launch& a, const Survey::Launch& b) {
  return std::tie(a.process, a.correlation) < std::tie(b.process, b.correlation);
}

}  // namespace

Survey::Survey(Source& source, Catalog& catalog, const Selection& selection) {
  // A catalog of its own, or the reading's losses would be counted twice.
  Catalog own;
  Surveyor surveyor(*this, selection);
  source.read(own, surveyor);

  const auto text = [&](StringId id) { return catalog.intern(own[id]); };
  std::vector<ThreadId> threads(1);
  for (const Thread& thread : own.all<Thread>()) {
    const Process& process = own[thread.process];
    const Process key{text(process.host), text(process.guid), process.pid, process.pass};
    threads.push_back(catalog.add(Thread{catalog.add(key), thread.tid}));
  }
  for (Span& range : ranges) {
    range.thread = threads[index_of(range.thread)];
    range.name = text(range.name);
  }
  for (Launch& launch : launches) {
    launch.thread = threads[index_of(launch.thread)];
    launch.process = catalog[launch.thread].process;
  }
  std::sort(launches.begin(), launches.end(), by_correlation);
  for (const Scope& scope : own.all<Scope>()) {
    if (is_range(scope.domain)) scope_names.push_back(text(scope.name));
  }
}

const Survey::Launch* Survey::launch_of(ProcessId process, uint64_t correlation) const {
  const Launch key{process, {}, correlation};
  const auto found = std::lower_bound(launches.begin(), launches.end(), key, by_correlation);
  return found == launches.end() || by_correlation(key, *found) ? nullptr : &*found;
}

}  // namespace waveprof::trace
