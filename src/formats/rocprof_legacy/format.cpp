#include "formats/amd/run_names.h"
#include "formats/input_format.h"
#include "formats/rocprof_csv/reader.h"
#include "formats/rocprof_legacy/reader.h"

namespace waveprof::formats {
namespace {

bool accept(Input& input, int completeness) {
  input.run = run_of(input.path);
  input.completeness = completeness;
  input.has_counters = input.may_have_kernel_detail = true;  // any column may be a counter
  return true;
}

bool recognise_csv(Input& input, std::string_view /*head*/) {
  return kind_of(CsvFile(input.readable_path, telling_columns())) == CsvKind::kLegacy &&
         accept(input, 1);
}

bool recognise_database(Input& input, std::string_view /*head*/) {
  const Database& database = *input.database;
  return (database.has_column("KERN", "KernelName") || database.has_column("A", "KernelName") ||
          database.has_column("HIP", "BeginNs") || database.has_column("HSA", "BeginNs")) &&
         accept(input, 2);
}

bool recognise_chrome_trace(Input& input, std::string_view head) {
  return (contains(head, "\"traceEvents\":[{}") || contains(head, "\"CPU HIP API\"")) &&
         input.refuse(
             "it is rocprof v1's Chrome trace, which has rounded times; give the .db beside it");
}

void read_csv(const Input& input, Importer& importer) {
  read_legacy_csv(input.readable_path, importer);
}

void read_database(const Input& input, Importer& importer) {
  read_legacy_database(*input.open_database(), importer);
}

const FormatRegistration kCsv({.name = "rocprof-v1-csv",
                               .clue = Clue::kText,
                               .is_guess = true,
                               .recognise = recognise_csv,
                               .read = read_csv});
const FormatRegistration kDatabase({.name = "rocprof-v1-database",
                                    .clue = Clue::kDatabase,
                                    .is_guess = true,
                                    .recognise = recognise_database,
                                    .read = read_database});
const FormatRegistration kChromeTrace({.name = "rocprof-v1-json",
                                       .clue = Clue::kJson,
                                       .recognise = recognise_chrome_trace});

}  // namespace
}  // namespace waveprof::formats
