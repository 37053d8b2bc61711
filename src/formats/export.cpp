#include "formats/export.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "formats/folded/writer.h"
#include "formats/otf2/writer.h"
#include "formats/parquet/writer.h"
#include "formats/perfetto/writer.h"
#include "formats/rocpd/writer.h"
#include "formats/rocprof_csv/writer.h"
#include "formats/rocprof_json/writer.h"

namespace waveprof::formats {
namespace {

constexpr std::pair<std::string_view, std::string_view> kNamesAndExtensions[] = {
    {"pftrace", ".pftrace"}, {"rocpd", ".db"},      {"csv", ".csv"},        {"json", ".json"},
    {"otf2", ".otf2"},       {"folded", ".folded"}, {"parquet", ".parquet"}};

// Perfetto's samples and CSV's have no count, so those that came added up are written repeatedly.
void check_repeats(std::span<const ProcessTrace> traces, auto rows, Format format) {
  constexpr uint64_t kMostRepeats = 100'000'000;
  uint64_t repeats = 0;
  for (const ProcessTrace& trace : traces) {
    for (const auto& row : trace.*rows) {
      repeats += std::clamp<uint64_t>(row.count, 1, 2 * kMostRepeats) - 1;
    }
  }
  if (repeats <= kMostRepeats) return;
  fail("{} has no count for a sample, and would need over {} repeated ones; choose rocpd",
       format_name(format), format_count(kMostRepeats));
}

void write_one_file(std::span<const ProcessTrace> traces, Format format, const std::string& path,
                    const ExportOptions& options) {
  const TimelineOptions timeline{options.group_by_queue,
                                 options.agent_index.value_or(AgentIndex::kTypeRelative)};
  if (format == Format::kPerfetto) {
    check_repeats(traces, &ProcessTrace::samples, format);
    return write_perfetto(traces, path, timeline);
  }
  if (format == Format::kRocpd) return write_rocpd(traces, path);
  if (format == Format::kJson) return write_rocprof_json(traces, path);
  if (format != Format::kOtf2)
    fail("{} is written as several files, not as {}", format_name(format), path);
  write_otf2(traces, path.ends_with(".otf2") ? path.substr(0, path.rfind('.')) : path, timeline);
}

std::vector<std::string> export_csv(std::span<const ProcessTrace> traces, const std::string& prefix,
                                    const ExportOptions& options) {
  check_repeats(traces, &ProcessTrace::pc_samples, Format::kCsv);
  const CsvOptions csv{options.agent_index.value_or(AgentIndex::kRelative),
                       options.rocpd_csv_layout};
  if (csv.rocpd_layout) return write_trace_csv(traces, prefix, csv);
  std::vector<const ProcessTrace*> active;
  std::set<uint32_t> passes;
  for (const ProcessTrace& trace : traces) {
    if (trace.event_count() == trace.samples.size() + trace.off_cpu.size()) continue;
    active.push_back(&trace);
    passes.insert(trace.process().pass);
  }
  if (active.empty()) active.push_back(traces.data());
  std::vector<std::string> paths;
  std::set<std::string> prefixes;
  for (const ProcessTrace* trace : active) {
    const Process& process = trace->process();
    std::string start = prefix;
    if (passes.size() > 1 && process.pass != 0) {
      start = fmt::format("{}/pass_{}/{}", parent_folder(prefix), process.pass, file_name(prefix));
    }
    std::string own = active.size() == 1 ? start : fmt::format("{}_{}", start, process.pid);
    for (int copy = 2; !prefixes.insert(own).second; ++copy) {
      own = fmt::format("{}_{}_{}", start, copy, process.pid);
    }
    for (std::string& path : write_trace_csv({trace, 1}, own, csv))
      paths.push_back(std::move(path));
    if (!options.statistics) continue;
    for (std::string& path : write_statistics_csv(*trace, own)) paths.push_back(std::move(path));
  }
  return paths;
}

size_t count_samples_not_shown(std::span<const ProcessTrace> traces) {
  size_t count = 0;
  for (const ProcessTrace& trace : traces) {
    const StringId shown = shown_sample_event(trace);
    for (const Sample& sample : trace.samples) count += sample.event != shown ? 1 : 0;
  }
  return count;
}

}  // namespace

std::optional<Format> format_named(std::string_view name) {
  for (size_t i = 0; i < std::size(kNamesAndExtensions); ++i) {
    if (kNamesAndExtensions[i].first == name) return static_cast<Format>(i);
  }
  return std::nullopt;
}

std::string_view format_name(Format format) {
  return kNamesAndExtensions[static_cast<size_t>(format)].first;
}

std::string_view extension_of(Format format) {
  return kNamesAndExtensions[static_cast<size_t>(format)].second;
}

std::vector<std::string> export_files(std::span<const ProcessTrace> traces, Format format,
                                      const std::string& prefix, const ExportOptions& options) {
  if (format == Format::kCsv) return export_csv(traces, prefix, options);
  if (format == Format::kFolded) return write_folded(traces, prefix);
  if (format == Format::kParquet) return write_parquet(traces, prefix);
  const std::string path = fmt::format("{}_results{}", prefix, extension_of(format));
  write_one_file(traces, format, path, options);
  return {path};
}

std::vector<std::string> left_out_of(Format format, std::span<const ProcessTrace> traces) {
  std::vector<std::string> missing;
  if (format == Format::kRocpd || format == Format::kFolded || format == Format::kParquet)
    return missing;
  const bool is_timeline = format == Format::kPerfetto || format == Format::kOtf2;
  const auto note = [&](auto rows, std::string_view what) {
    size_t count = 0;
    for (const ProcessTrace& trace : traces) count += (trace.*rows).size();
    if (count > 0) missing.push_back(fmt::format("{} {}", count, what));
  };
  if (format != Format::kPerfetto) note(&ProcessTrace::samples, "CPU samples");
  if (format == Format::kPerfetto) {
    const size_t count = count_samples_not_shown(traces);
    if (count > 0)
      missing.push_back(fmt::format("{} CPU samples of a second clock or event", count));
  }
  if (!is_timeline) note(&ProcessTrace::off_cpu, "waits off the CPU");
  if (!is_timeline) note(&ProcessTrace::series_points, "readings over time");
  if (!is_timeline) note(&ProcessTrace::memory_events, "records of who held GPU memory");
  if (is_timeline) note(&ProcessTrace::pc_samples, "PC samples");
  note(&ProcessTrace::call_totals, "call totals");
  note(&ProcessTrace::waits, "records of what a synchronizing call waited for");
  return missing;
}

}  // namespace waveprof::formats
