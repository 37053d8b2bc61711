#include "trace/select/survey.h"

#include <fnmatch.h>

#include <algorithm>

#include "trace/select/window.h"

namespace waveprof::trace {
namespace {

bool has_time_of(const Selection& selection, TimeSpec::Kind kind) {
  return TimeSpec::parse("--start", selection.start).kind == kind ||
         TimeSpec::parse("--end", selection.end).kind == kind;
}

bool needs_events(const Selection& selection) {
  return !selection.ranges.empty() || selection.has_markers() ||
         has_time_of(selection, TimeSpec::Kind::kShare);
}

}  // namespace

bool fits(const std::string& pattern, std::string_view name) {
  return pattern == name || fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
}

bool Survey::is_needed(const Selection& selection) {
  return has_time_of(selection, TimeSpec::Kind::kIntoRun) || needs_events(selection) ||
         selection.has_owners();
}

Survey::Survey(const Selection& selection, const Catalog& catalog)
    : autograd(catalog),
      selection_(selection),
      catalog_(catalog),
      is_named_(catalog,
                [this, &selection](std::string_view name) {
                  range_names.emplace(name);
                  const auto fits_name = [&](const std::string& pattern) {
                    return fits(pattern, name);
                  };
                  return name == selection.start_marker || name == selection.end_marker ||
                         std::any_of(selection.ranges.begin(), selection.ranges.end(), fits_name);
                }),
      needs_events_(needs_events(selection)) {}

// The catalog is enough for most selections, and a reader gets to that far sooner.
bool Survey::wants(Table table) const {
  const std::span<const Process> processes = catalog_.all<Process>();
  const bool knows_start = !processes.empty() && processes.back().start != 0;
  return (needs_events_ || !knows_start) && table >= Table::kSpans && table <= Table::kSamples;
}

void Survey::on_spans(std::span<const Span> rows) {
  widen(rows);
  const bool selects_ranges = !selection_.ranges.empty();
  if (!selects_ranges && !selection_.has_markers()) return;
  for (const Span& span : rows) {
    if (is_range(span.domain) && is_named_(span.name)) ranges.push_back(span);
    if (!selects_ranges) continue;
    if (span.correlation != 0) launches[catalog_[span.thread].process].add(span, {});
    if (!is_api(span.domain)) autograd.add(span);
  }
}

void Survey::on_samples(std::span<const Sample> rows) {
  for (const Sample& sample : rows) widen(sample.time, sample.time);
}

void Survey::widen(Time start, Time end) {
  if (end == 0) return;  // it has no times
  first = std::min(first, start);
  last = std::max(last, end);
}

Time Survey::start_of_run() const {
  Time start = UINT64_MAX;
  for (const Process& process : catalog_.all<Process>()) {
    if (process.start != 0) start = std::min(start, process.start);
  }
  return start != UINT64_MAX ? start : first;
}

}  // namespace waveprof::trace
