#include "trace/select/window.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

Time parse_time(std::string_view flag, std::string_view text, const Survey* survey) {
  if (!text.ends_with('%')) {
    if (const std::optional<uint64_t> time = parse_unsigned(text)) return *time;
    const double time = parse_real(text).value_or(-1);
    if (time >= 0 && time < 0x1p64) return static_cast<Time>(time);
    fail_usage("{}: expected nanoseconds or a percentage, found '{}'", flag, text);
  }
  const double percent = parse_real(text.substr(0, text.size() - 1)).value_or(-1);
  if (!(percent >= 0 && percent <= 100))
    fail_usage("{}: expected 0% to 100%, found '{}'", flag, text);
  if (survey->first > survey->last) fail("{}: the input has no events with times", flag);
  const long double length = survey->last - survey->first;
  return survey->first + static_cast<Time>(length * percent / 100);
}

// Each rank may have the marker once, and the window then takes in those of all.
std::pair<Time, Time> marker_times(const std::string& name, const Survey& survey,
                                   const Catalog& catalog) {
  std::set<ProcessId> processes;
  std::set<Time> times;
  std::set<std::string> other_names;
  for (const Span& range : survey.ranges) {
    if (catalog[range.name] != name) {
      if (other_names.size() < 1000) other_names.emplace(catalog[range.name]);
    } else if (processes.insert(catalog[range.thread].process).second) {
      times.insert(range.start);
    } else {
      fail("the marker '{}' occurs more than once; give a time, or use --range", printable(name));
    }
  }
  if (!times.empty()) return {*times.begin(), *times.rbegin()};
  const std::string guess = nearest(name, std::vector(other_names.begin(), other_names.end()));
  fail("the input has no marker named '{}'{}", printable(name),
       guess.empty() ? "" : fmt::format("; did you mean '{}'?", printable(guess)));
}

}  // namespace

bool Window::needs_survey(const Selection& selection) {
  return selection.start.ends_with('%') || selection.end.ends_with('%') || selection.has_markers();
}

Window::Window(const Selection& selection, const Survey* survey, Catalog& catalog)
    : catalog_(catalog), inclusive_(selection.inclusive) {
  if (!selection.start.empty()) start_ = parse_time("--start", selection.start, survey);
  if (!selection.end.empty()) end_ = parse_time("--end", selection.end, survey);
  if (!selection.start_marker.empty()) {
    start_ = marker_times(selection.start_marker, *survey, catalog).first;
  }
  if (!selection.end_marker.empty())
    end_ = marker_times(selection.end_marker, *survey, catalog).second;
  if (end_ <= start_)
    fail_usage("the window ends at {} ns, not after its start at {} ns", end_, start_);
}

bool Window::keep(const CallTotal& /*row*/) const {
  catalog_.add_note("call totals have no times, so a time window leaves them out");
  return false;
}

}  // namespace waveprof::trace
