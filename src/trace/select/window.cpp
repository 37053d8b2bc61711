#include "trace/select/window.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

constexpr std::pair<std::string_view, double> kUnits[] = {{"ns", 1},   {"us", 1e3},  {"µs", 1e3},
                                                          {"ms", 1e6}, {"s", 1e9},   {"min", 60e9},
                                                          {"m", 60e9}, {"h", 3600e9}};

std::optional<Time> parse_nanoseconds(std::string_view text, double unit) {
  const double time = parse_real(trim(text)).value_or(-1) * unit;
  if (!(time >= 0 && time < 0x1p64)) return std::nullopt;
  return static_cast<Time>(std::round(time));
}

Time time_of(std::string_view flag, std::string_view text, const Survey& survey) {
  const TimeSpec time = TimeSpec::parse(flag, text);
  if (time.kind == TimeSpec::Kind::kTimestamp) return time.nanoseconds;
  const bool is_share = time.kind == TimeSpec::Kind::kShare;
  const Time start = is_share ? survey.first : survey.start_of_run();
  if (start == UINT64_MAX) fail("{}: the input has no events with times", flag);
  if (!is_share) return start + std::min(time.nanoseconds, UINT64_MAX - start);
  const long double length = survey.last - start;
  return start + static_cast<Time>(length * time.percent / 100);
}

// Each rank may have the marker once, and the window then takes in those of all.
std::pair<Time, Time> marker_times(const std::string& name, const Survey& survey,
                                   const Catalog& catalog) {
  std::set<ProcessId> processes;
  std::set<Time> times;
  for (const Span& range : survey.ranges) {
    if (catalog[range.name] != name) continue;
    if (processes.insert(catalog[range.thread].process).second) {
      times.insert(range.start);
    } else {
      fail("the marker '{}' occurs more than once; give a time, or use --range", printable(name));
    }
  }
  if (!times.empty()) return {*times.begin(), *times.rbegin()};
  const std::string guess =
      nearest(name, std::vector(survey.range_names.begin(), survey.range_names.end()));
  fail("the input has no marker named '{}'{}", printable(name),
       guess.empty() ? "" : fmt::format("; did you mean '{}'?", printable(guess)));
}

}  // namespace

TimeSpec TimeSpec::parse(std::string_view flag, std::string_view text) {
  if (text.empty()) return {};
  if (text.ends_with('%')) {
    const double percent = parse_real(text.substr(0, text.size() - 1)).value_or(-1);
    if (!(percent >= 0 && percent <= 100))
      fail_usage("{}: expected 0% to 100%, found '{}'", flag, printable(text));
    return {.kind = Kind::kShare, .percent = percent};
  }
  // A timestamp has more digits than a double holds.
  if (const std::optional<uint64_t> time = parse_unsigned(text)) return {Kind::kTimestamp, *time};
  if (const std::optional<Time> time = parse_nanoseconds(text, 1)) return {Kind::kTimestamp, *time};
  for (const auto& [unit, nanoseconds] : kUnits) {
    if (!text.ends_with(unit)) continue;
    const std::string_view number = text.substr(0, text.size() - unit.size());
    if (const std::optional<Time> time = parse_nanoseconds(number, nanoseconds)) {
      return {Kind::kIntoRun, *time};
    }
  }
  fail_usage(
      "{}: expected a time such as 2s or 150ms, a percentage, or a timestamp in "
      "nanoseconds, found '{}'",
      flag, printable(text));
}

Window::Window(const Selection& selection, const Survey& survey, Catalog& catalog)
    : catalog_(catalog), inclusive_(selection.inclusive) {
  if (!selection.start.empty()) start_ = time_of("--start", selection.start, survey);
  if (!selection.end.empty()) end_ = time_of("--end", selection.end, survey);
  if (!selection.start_marker.empty()) {
    start_ = marker_times(selection.start_marker, survey, catalog).first;
  }
  if (!selection.end_marker.empty())
    end_ = marker_times(selection.end_marker, survey, catalog).second;
  if (end_ <= start_)
    fail_usage("the window ends at {} ns, not after its start at {} ns", end_, start_);
}

bool Window::keep(const CallTotal& /*row*/) const {
  catalog_.add_note("call totals have no times, so a time window leaves them out");
  return false;
}

}  // namespace waveprof::trace
