#include "base/text.h"
#include "formats/amd/run_names.h"
#include "formats/input_format.h"
#include "formats/rocprof_csv/reader.h"

namespace waveprof::formats {
namespace {

// `convert` writes several processes to one database, but to CSV as [pass_N/]<prefix>_<pid>. This
// gives the run of that database, or "".
std::string merged_run_of(const std::string& run) {
  const std::string name = file_name(run);
  const size_t cut = name.rfind('_');
  if (cut == name.npos || !parse_unsigned(name.substr(cut + 1))) return "";
  const std::string folder = parent_folder(run);
  return join_path(file_name(folder).starts_with("pass_") ? parent_folder(folder) : folder,
                   name.substr(0, cut));
}

bool recognise_csv(Input& input, std::string_view /*head*/) {
  const CsvFile file(input.readable_path, telling_columns());
  const CsvKind kind = kind_of(file);
  if (kind == CsvKind::kUnknown || kind == CsvKind::kLegacy) return false;
  input.only_repeats = kind == CsvKind::kStatistics || kind == CsvKind::kPivoted;
  if (kind == CsvKind::kStatistics)
    return input.refuse("it holds statistics, not events; give the trace that they came from");
  if (kind == CsvKind::kPivoted) {
    return input.refuse(
        "it holds pivoted counters, without times; give the counter_collection.csv");
  }
  if (kind == CsvKind::kStreamedCounters)
    return input.refuse("it holds streamed (SPM) counters, which are not read");
  input.variant = static_cast<int>(kind);
  input.run = run_of(input.path);
  input.merged_run = merged_run_of(input.run);
  input.completeness = kind == CsvKind::kPcSamples ? 3 : 1;  // rocprofv3's rocpd has no samples
  input.has_counters = kind == CsvKind::kCounters;
  input.may_have_kernel_detail = input.has_counters || kind == CsvKind::kPcSamples;
  input.may_have_passes = input.has_counters && file.has("Guid");  // of several processes
  return true;
}

void read_csv_run(std::span<const Input> inputs, Importer& importer) {
  std::vector<CsvInput> files;
  for (const Input& input : inputs) {
    files.push_back({static_cast<CsvKind>(input.variant), input.readable_path});
  }
  read_rocprof_csv(std::move(files), inputs[0].run, importer);
}

const FormatRegistration kCsv({.name = "rocprof-csv",
                               .clue = Clue::kText,
                               .is_guess = true,
                               .recognise = recognise_csv,
                               .read_run = read_csv_run});

}  // namespace
}  // namespace waveprof::formats
