#include "formats/recognise.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/capture.h"
#include "formats/io/sqlite.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

using Kind = Input::Kind;
using namespace std::string_view_literals;

constexpr size_t kHeadBytes = 64 << 10;

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view refusal;
};

constexpr Signature kRefusedSignatures[] = {
    {0, "\xfd\x37zXZ", "it is compressed with xz; unpack it, or use gzip or zstd"},
    {0, "BZh", "it is compressed with bzip2; unpack it, or use gzip or zstd"},
    {0, "PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {257, "ustar", "it is a tar archive; unpack it"},
    {0, "PERFILE2", "it is a perf.data file, which is not read"},
    {0, "NVIDIA Tegra Profiler", "it is an Nsight Systems report, which is not read"},
    {0, "NVR\0"sv, "it is an Nsight Compute report, which is not read"},
    {2, "OTF2", "it is an OTF2 archive, which is written but not read"},
};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void refuse(Input& input, std::string_view reason, Kind kind = Kind::kRefused) {
  input.kind = kind;
  input.refusal = reason;
}

void make_plain_copy(Input& input) {
  InputFile file(input.path);
  input.copy_folder = std::make_shared<TemporaryFolder>();
  input.readable_path = join_path(input.copy_folder->path(), file_name(input.path));
  OutputFile copy(input.readable_path);
  for (std::string piece; file.append_to(piece, 1 << 20) > 0; piece.clear()) copy.write(piece);
  copy.commit();
}

void recognise_database(Input& input) {
  if (InputFile(input.readable_path).compressed()) make_plain_copy(input);
  input.database = input.open_database();
  const Database& database = *input.database;
  if (!process_suffixes(database).empty()) {
    input.kind = Kind::kRocpd;
  } else if (database.has_table("rocpd_op") || database.has_table("rocpd_api")) {
    refuse(input, "it is an RPD database (rocmProfileData, schema 2), which is not read");
  } else if (database.has_table("StringIds")) {
    refuse(input, "it is an Nsight Systems export, which is not read");
  } else if (database.has_column("KERN", "KernelName") || database.has_column("A", "KernelName") ||
             database.has_column("HIP", "BeginNs") || database.has_column("HSA", "BeginNs")) {
    input.kind = Kind::kLegacyDatabase;
  } else {
    refuse(input, "expected rocpd's tables in this SQLite database", Kind::kUnknown);
  }
}

void recognise_json(Input& input, std::string_view head) {
  if (contains(head, "\"rocprofiler-sdk-tool\"")) {
    input.kind = Kind::kRocprofJson;
  } else if (contains(head, "\"traceEvents\":[{}") || contains(head, "\"CPU HIP API\"")) {
    refuse(input,
           "it is rocprof v1's Chrome trace, which has rounded times; give the .db beside it");
  } else if (contains(head, "\"traceEvents\"") || contains(head, "\"deviceProperties\"") ||
             contains(head, "\"ph\"")) {
    input.kind = Kind::kTorchTrace;
  } else if (contains(head, "\"exec_mask\"")) {
    refuse(input,
           "it is a fragment of rocprofv3's JSON, without \"rocprofiler-sdk-tool\" around it");
  } else {
    refuse(input, R"(expected JSON with "rocprofiler-sdk-tool" or "traceEvents")", Kind::kUnknown);
  }
}

void recognise_csv(Input& input) {
  input.csv_kind = kind_of(CsvFile(input.readable_path, telling_columns()));
  switch (input.csv_kind) {
    case CsvKind::kStatistics:
      return refuse(input, "it holds statistics, not events; give the trace that they came from");
    case CsvKind::kPivoted:
      return refuse(input,
                    "it holds pivoted counters, without times; give the counter_collection.csv");
    case CsvKind::kStreamedCounters:
      return refuse(input, "it holds streamed (SPM) counters, which are not read");
    case CsvKind::kUnknown:
      return refuse(input,
                    "expected a capture, a rocpd database, JSON, or CSV with a header such as "
                    "Kernel_Name, Start_Timestamp, End_Timestamp",
                    Kind::kUnknown);
    default:
      input.kind = input.csv_kind == CsvKind::kLegacy ? Kind::kLegacyCsv : Kind::kRocprofCsv;
  }
}

void recognise_content(Input& input, std::string_view head) {
  for (const Signature& signature : kRefusedSignatures) {
    if (head.size() > signature.offset &&
        head.substr(signature.offset).starts_with(signature.bytes)) {
      return refuse(input, signature.refusal);
    }
  }
  const std::string_view text = trim(head);
  if (head.starts_with("SQLite format 3")) return recognise_database(input);
  if (input.path.ends_with(".att"))
    return refuse(input, "it is a thread trace; see 'waveprof decode'");
  if (contains(head, "\0"sv) || (head.starts_with('\n') && contains(head, "\x01"))) {
    if (head.starts_with('\n'))
      return refuse(input, "it is a Perfetto trace, which is written but not read");
    return refuse(
        input,
        "it holds NUL bytes, so it is no JSON or CSV; nor is it a capture or a rocpd database",
        Kind::kUnknown);
  }
  if (text.empty()) return refuse(input, "it is empty", Kind::kUnknown);
  if (text.starts_with('{') || text.starts_with('[')) return recognise_json(input, head);
  if (contains(head, "rocprofiler-sdk:") && contains(head, "rocpd:")) {
    input.kind = Kind::kPackageIndex;
    return;
  }
  recognise_csv(input);
}

}  // namespace

std::shared_ptr<const Database> Input::open_database() const {
  return database ? database
                  : std::make_shared<Database>(readable_path, Database::Mode::kRead, path);
}

Input recognise(const std::string& path) {
  Input input{Kind::kUnknown, path};
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_errno("open", path);
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    make_plain_copy(input);
  } else if (capture::is_capture(path)) {
    return {Kind::kCapture, path};
  }
  recognise_content(input, read_input_head(input.readable_path, kHeadBytes));
  return input;
}

}  // namespace waveprof::formats
