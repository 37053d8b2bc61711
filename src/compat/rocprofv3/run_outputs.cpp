#include "compat/rocprofv3/run_outputs.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/output_keys.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/variables.h"
#include "command/loss_warnings.h"
#include "command/own_share.h"
#include "formats/rocprof_csv/writer.h"
#include "launch/recording.h"

namespace waveprof::compat {
namespace {

using formats::ProcessTrace;
using Processes = std::vector<ProcessTrace>;

size_t event_bytes(const ProcessTrace& trace) {
  return trace.spans.size_bytes() + trace.kernels.size_bytes() + trace.copies.size_bytes() +
         trace.allocations.size_bytes() + trace.counter_values.size_bytes() +
         trace.pc_samples.size_bytes() + trace.samples.size_bytes() +
         trace.series_points.size_bytes() + trace.call_totals.size_bytes();
}

// Shells and other helpers that did nothing get no files. Each pass has at least its first process.
Processes worth_writing(const Processes& all, uint64_t least_bytes) {
  Processes chosen;
  std::map<uint32_t, const ProcessTrace*> first_of_pass;
  for (const ProcessTrace& trace : all) {
    const ProcessTrace*& first = first_of_pass[trace.process().pass];
    if (first == nullptr || trace.process().start - 1 < first->process().start - 1) first = &trace;
    if (event_bytes(trace) >= std::max<uint64_t>(least_bytes, 1)) chosen.push_back(trace);
  }
  if (chosen.empty())
    warn("nothing was collected{}", least_bytes > 0 ? " above --minimum-output-data" : "");
  for (const ProcessTrace& trace : chosen) first_of_pass.erase(trace.process().pass);
  for (const auto& [pass, first] : first_of_pass) {
    if (least_bytes == 0) chosen.push_back(*first);
  }
  return chosen;
}

std::string prefix_of(const RunOutputs& outputs, const model::Process& process, OutputKeys keys) {
  const JobPlace place = job_place();
  keys.set_process(static_cast<int>(process.pid), place.rank);
  if (process.parent_pid != 0) keys.set("ppid", std::to_string(process.parent_pid));
  std::string folder = outputs.folder;
  if (process.pass != 0 || !outputs.pass_folder.empty()) {
    folder = join_path(folder, (outputs.pass_folder.empty() ? "pass_" : outputs.pass_folder) +
                                   std::to_string(std::max(process.pass, 1U)));
  }
  const std::string pattern = join_path(folder, outputs.prefix);
  const std::string prefix = keys.expand(pattern);
  // Ranks must not overwrite each other's files.
  return place.has_others() && prefix == pattern ? fmt::format("{}_{}", prefix, place.rank)
                                                 : prefix;
}

void write_config(const launch::Plan& plan, const std::string& path) {
  OutputFile file(path);
  JsonWriter json([&](std::string_view text) { file.write(text); }, JsonWriter::Layout::kIndented);
  json.begin_object();
  json.field("command", shell_words(without_secrets(plan.command)));
  for (const auto& [name, value] : launch::target_variables(plan)) {
    if (name.starts_with(variable::kOwnPrefix)) json.field(name, value);
  }
  json.end_object();
  file.commit();
}

void write_summary(const RunOutputs& outputs, const Processes& processes,
                   const std::string& prefix) {
  std::string text;
  for (const ProcessTrace& trace : processes) {
    text += report::rocprof_summary(formats::Statistics(trace), outputs.summary);
  }
  const std::string place = to_lower(outputs.summary_file);
  if (place == "stderr" || place == "stdout") {
    std::fputs(text.c_str(), place == "stderr" ? stderr : stdout);
  } else {
    const std::string& name = outputs.summary_file;
    write_file(fmt::format("{}_{}{}", prefix, name, name.ends_with(".txt") ? "" : ".txt"), text);
  }
}

void write_files(const RunOutputs& outputs, const Processes& processes, const std::string& prefix) {
  std::vector<std::string> paths;
  for (const formats::Format format : outputs.formats) {
    for (std::string& path : formats::export_files(processes, format, prefix, outputs.layout)) {
      paths.push_back(std::move(path));
    }
  }
  const bool has_csv =
      std::count(outputs.formats.begin(), outputs.formats.end(), formats::Format::kCsv) > 0;
  for (const ProcessTrace& trace : processes) {
    if (has_csv || !outputs.layout.statistics) break;
    const std::string own =
        processes.size() == 1 ? prefix : fmt::format("{}_{}", prefix, trace.process().pid);
    for (std::string& path : formats::write_statistics_csv(trace, own))
      paths.push_back(std::move(path));
  }
  for (const std::string& path : paths) inform("wrote {}", path);
}

}  // namespace

void RunOutputs::write(const launch::Plan& plan) const {
  trace::Store store;
  read_own_share(plan.folder, names, store.catalog, store);
  warn_of_losses(store.catalog);

  std::map<std::string, Processes> by_prefix;
  const OutputKeys keys(plan.command);
  for (const ProcessTrace& process :
       worth_writing(formats::split_by_process(store), least_kilobytes << 10)) {
    by_prefix[prefix_of(*this, process.process(), keys)].push_back(process);
  }
  for (const auto& [start, processes] : by_prefix) {
    write_files(*this, processes, start);
    if (with_config) write_config(plan, start + "_config.json");
    if (summary.wants_any()) write_summary(*this, processes, start);
  }
}

}  // namespace waveprof::compat
