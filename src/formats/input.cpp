#include "formats/input.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/capture.h"
#include "formats/amd/vocabulary.h"
#include "formats/capture/symbolizer.h"
#include "formats/io/json_reader.h"
#include "formats/io/once.h"
#include "formats/rocpd/package.h"
#include "formats/rocpd/reader.h"
#include "formats/rocprof_json/reader.h"
#include "formats/rocprof_legacy/reader.h"
#include "formats/torch/reader.h"

namespace waveprof::formats {
namespace {

using Kind = Input::Kind;

// rocprofv3 names its files <prefix>_<name>.<extension>. This gives the path up to <name>.
std::optional<std::string> rocprof_prefix(const std::string& path) {
  std::vector<std::string> names = {"results",
                                    "agent_info",
                                    "regions_trace",
                                    "counter_collection",
                                    "counter_collection_trace",
                                    "pc_sampling_host_trap",
                                    "pc_sampling_stochastic"};
  for (size_t i = 0; i < kGroupCount; ++i) {
    names.push_back(fmt::format("{}_trace", names_of(static_cast<Group>(i)).file));
  }
  const std::string file = file_name(path) + ".";
  for (const std::string& name : names) {
    const size_t at = file.rfind(name + ".");
    if (at == std::string::npos) continue;
    const size_t length = at > 0 && file[at - 1] == '_' ? at - 1 : at;
    return absolute_path(parent_folder(path)) + "/" + file.substr(0, length);
  }
  return std::nullopt;
}

// What the files of one run have in common.
std::string run_of(const std::string& path) {
  const std::string file(without_compression_suffix(file_name(path)));
  return rocprof_prefix(path).value_or(absolute_path(parent_folder(path)) + "/" +
                                       file.substr(0, file.rfind('.')));
}

// `convert` writes several processes to one database, but to CSV as [pass_N/]<prefix>_<pid>. This
// gives the run of that database, or "".
std::string whole_run_of(const Input& input) {
  const std::string run = run_of(input.path);
  const std::string name = file_name(run);
  const size_t cut = name.rfind('_');
  if (input.kind != Kind::kRocprofCsv || cut == name.npos || !parse_unsigned(name.substr(cut + 1)))
    return "";
  const std::string folder = parent_folder(run);
  return join_path(file_name(folder).starts_with("pass_") ? parent_folder(folder) : folder,
                   name.substr(0, cut));
}

// Of one run's formats, the one with the highest of these holds the most.
int completeness(const Input& input) {
  if (input.kind == Kind::kRocprofJson) {
    return file_size(input.readable_path) <= JsonDocument::kMostBytes ? 4 : 0;
  }
  if (input.csv_kind == CsvKind::kPcSamples) return 3;  // rocprofv3 leaves them out of rocpd
  return input.kind == Kind::kRocpd || input.kind == Kind::kLegacyDatabase ? 2 : 1;
}

[[noreturn]] void refuse(const Input& input) {
  fail("cannot read {}: {}", input.path, input.refusal);
}

// A folder or a wildcard often takes in a run's statistics and Perfetto file as well, which repeat
// what is read. This gives the other files that were refused.
std::vector<const Input*> with_events_of_their_own(std::span<const Input> refused,
                                                   std::span<const Input> read) {
  if (refused.empty()) return {};
  std::set<std::string> runs;
  for (const Input& input : read) runs.insert({run_of(input.path), whole_run_of(input)});
  std::vector<const Input*> others;
  for (const Input& input : refused) {
    const bool is_packed = input.path.ends_with(".xz") || input.path.ends_with(".bz2");
    const bool repeats = is_packed ? exists(input.path.substr(0, input.path.rfind('.')))
                                   : input.csv_kind == CsvKind::kStatistics ||
                                         input.csv_kind == CsvKind::kPivoted ||
                                         runs.contains(run_of(input.path));
    if (!repeats) others.push_back(&input);
  }
  return others;
}

void warn_of_passing_over(const std::vector<const Input*>& files) {
  if (files.empty() || !is_news("passed over " + files[0]->path)) return;
  const std::string more = " and " + format_counted(files.size() - 1, "more file");
  warn("passing over {}{}: {}", files[0]->path, files.size() > 1 ? more : "", files[0]->refusal);
}

}  // namespace

Inputs::Inputs(const std::vector<std::string>& paths) {
  if (paths.empty()) fail_usage("name at least one capture, file or folder to read");
  for (const std::string& pattern : paths) {
    for (const std::string& path : expand_wildcards(pattern)) add(path);
  }
  drop_repeats();
  if (files_.empty() && !passed_over_.empty()) refuse(passed_over_[0]);
  for (const Input* input : with_events_of_their_own(passed_over_, files_)) refuse(*input);
}

// Only the first database stays open, as a job may have more ranks than a process has descriptors.
void Inputs::keep(Input input) {
  if (!files_.empty() || input.kind == Kind::kRefused) input.database.reset();
  (input.kind == Kind::kRefused ? passed_over_ : files_).push_back(std::move(input));
}

void Inputs::add(const std::string& path) {
  if (is_folder(path) && !capture::is_capture(path)) {
    const size_t files_before = files_.size();
    const size_t passed_before = passed_over_.size();
    add_folder(path);
    if (files_.size() == files_before) {
      if (passed_over_.size() > passed_before) refuse(passed_over_[passed_before]);
      fail("{} holds no capture, rocpd database, or JSON or CSV trace", path);
    }
    warn_of_passing_over(with_events_of_their_own(std::span(passed_over_).subspan(passed_before),
                                                  std::span(files_).subspan(files_before)));
    passed_over_.resize(passed_before);
    return;
  }
  Input input = recognise(path);
  if (input.kind == Kind::kUnknown) refuse(input);
  if (input.kind != Kind::kPackageIndex) return keep(std::move(input));
  for (const std::string& database : read_package_index(path)) {
    Input listed = recognise(database);
    if (listed.kind != Kind::kRocpd)
      fail("{} lists {}, which is not a rocpd database", path, database);
    keep(std::move(listed));
  }
}

void Inputs::add_folder(const std::string& folder) {
  if (capture::is_capture(folder)) return files_.push_back({Kind::kCapture, folder});
  const std::string index = join_path(folder, "index.yaml");
  if (exists(index) && recognise(index).kind == Kind::kPackageIndex) return add(index);
  for (const std::string& path : list_folder(folder)) {
    if (file_name(path).starts_with('.')) continue;
    if (is_folder(path)) {
      // A link back up would never end.
      if (!(absolute_path(folder) + "/").starts_with(absolute_path(path) + "/")) add_folder(path);
      continue;
    }
    // Other files may be anything, but one with rocprofv3's name must not go missing silently.
    const std::string_view name = without_compression_suffix(path);
    const bool expected =
        rocprof_prefix(path) &&
        (name.ends_with(".csv") || name.ends_with(".db") || name.ends_with("_results.json"));
    Input input{Kind::kUnknown};
    try {
      if (file_size(path) > 0 || expected) input = recognise(path);
    } catch (const Error&) {
      if (expected) throw;
    }
    if (input.kind == Kind::kUnknown && expected) refuse(input);
    if (input.kind == Kind::kUnknown || input.kind == Kind::kPackageIndex) continue;
    keep(std::move(input));
  }
}

void Inputs::drop_repeats() {
  const auto has_formats = [](const Input& input) {
    return input.kind != Kind::kCapture && input.kind != Kind::kTorchTrace;
  };
  std::map<std::string, Input> best_of_run;
  for (const Input& input : files_) {
    if (!has_formats(input)) continue;
    Input& best = best_of_run.try_emplace(run_of(input.path), input).first->second;
    if (completeness(input) > completeness(best)) best = input;
  }
  std::set<std::string> seen;
  std::erase_if(files_, [&](const Input& input) {
    if (!seen.emplace(without_compression_suffix(absolute_path(input.readable_path))).second)
      return true;
    if (!has_formats(input)) return false;
    const auto whole = best_of_run.find(whole_run_of(input));
    const bool has_whole = whole != best_of_run.end() && (whole->second.kind == Kind::kRocpd ||
                                                          whole->second.kind == Kind::kRocprofJson);
    const Input& best = has_whole ? whole->second : best_of_run.at(run_of(input.path));
    if (input.kind != best.kind && is_news("chose " + best.path)) {
      inform("reading the run of {} in that format only", best.path);
    }
    return input.kind != best.kind;
  });
}

void Inputs::read(Catalog& catalog, Sink& sink) {
  Importer importer(catalog, sink);
  // Captures come first, since what was converted from them holds less.
  for (const Input& input : files_) {
    if (input.kind != Kind::kCapture) continue;
    const size_t known = catalog.all<Process>().size();
    capture::Capture(input.path, make_capture_symbolizer()).read(catalog, sink);
    for (const Process& process : catalog.all<Process>().subspan(known)) {
      importer.claim(catalog[process.guid], input.path);
    }
  }
  std::map<std::string, std::vector<CsvInput>> csv_runs;
  for (const Input& input : files_) {
    const std::string& path = input.readable_path;
    if (input.kind == Kind::kRocpd) read_rocpd(*input.open_database(), importer);
    if (input.kind == Kind::kRocprofJson) read_rocprof_json(path, importer);
    if (input.kind == Kind::kRocprofCsv) csv_runs[run_of(path)].push_back({input.csv_kind, path});
    if (input.kind == Kind::kLegacyDatabase) read_legacy_database(*input.open_database(), importer);
    if (input.kind == Kind::kLegacyCsv) read_legacy_csv(path, importer);
    if (input.kind == Kind::kTorchTrace) read_torch_trace(path, importer);
  }
  for (auto& [prefix, files] : csv_runs) read_rocprof_csv(std::move(files), prefix, importer);
  importer.flush();
}

void Inputs::protect_from(const std::string& path_start, std::string_view path_end) const {
  const std::string start =
      join_path(absolute_path(parent_folder(path_start)), file_name(path_start));
  for (const Input& input : files_) {
    const std::string real = absolute_path(input.readable_path);
    const std::string named =
        join_path(absolute_path(parent_folder(input.path)), file_name(input.path));
    for (const std::string& path : {real, named}) {
      if (path_end.empty() ? path == start : path.starts_with(start) && path.ends_with(path_end)) {
        fail("the output would replace the input {}; choose another name or folder", input.path);
      }
    }
  }
}

}  // namespace waveprof::formats
