#include "formats/recognise.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/input_file.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {
namespace {

using namespace std::string_view_literals;

constexpr size_t kHeadBytes = 64 << 10;

// Files that people bring, and that no format reads.
struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view refusal;
};

constexpr Signature kRefusedSignatures[] = {
    {0, "\xfd\x37zXZ", "it is compressed with xz; unpack it, or use gzip or zstd"},
    {0, "BZh", "it is compressed with bzip2; unpack it, or use gzip, zstd or xz"},
    {0, "PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {257, "ustar", "it is a tar archive; unpack it"},
    {0, "PERFILE2", "it is a perf.data file, which is not read"},
    {0, "NVIDIA Tegra Profiler", "it is an Nsight Systems report, which is not read"},
    {0, "NVR\0"sv, "it is an Nsight Compute report, which is not read"},
    {2, "OTF2", "it is an OTF2 archive, which is written but not read"},
};

// Returns whether a format knew the input.
bool ask_formats(Clue clue, Input& input, std::string_view head) {
  for (const InputFormat& format : input_formats()) {
    if (format.clue != clue || !format.recognise(input, head)) continue;
    if (input.refusal.empty()) input.format = &format;
    return true;
  }
  return false;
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
  if (ask_formats(Clue::kDatabase, input, "")) return;
  if (input.database->has_table("rocpd_op") || input.database->has_table("rocpd_api")) {
    input.refuse("it is an RPD database (rocmProfileData, schema 2), which is not read");
  } else if (input.database->has_table("StringIds")) {
    input.refuse("it is an Nsight Systems export, which is not read");
  } else {
    input.refusal = "expected rocpd's tables in this SQLite database";
  }
}

void recognise_content(Input& input, std::string_view head) {
  for (const Signature& signature : kRefusedSignatures) {
    if (head.size() > signature.offset &&
        head.substr(signature.offset).starts_with(signature.bytes)) {
      input.refuse(signature.refusal);
      return;
    }
  }
  const std::string_view text = trim(head);
  if (head.starts_with("SQLite format 3")) {
    recognise_database(input);
  } else if (head.starts_with('\n') && (contains(head, "\0"sv) || contains(head, "\x01"))) {
    input.refuse("it is a Perfetto trace, which is written but not read");
  } else if (contains(head, "\0"sv)) {
    input.refusal =
        "it holds NUL bytes, so it is no JSON or CSV; nor is it a capture or a rocpd database";
  } else if (text.empty()) {
    input.refusal = "it is empty";
  } else if (text.starts_with('{') || text.starts_with('[')) {
    if (ask_formats(Clue::kJson, input, head)) return;
    input.refusal = R"(expected JSON with "rocprofiler-sdk-tool" or "traceEvents")";
  } else if (!ask_formats(Clue::kText, input, head)) {
    input.refusal =
        "expected a capture, a rocpd database, JSON, or CSV with a header such as "
        "Kernel_Name, Start_Timestamp, End_Timestamp";
  }
}

}  // namespace

Input recognise(const std::string& path) {
  Input input{path};
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_errno("open", path);
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    make_plain_copy(input);
  } else if (ask_formats(Clue::kName, input, "")) {
    return input;
  }
  if (S_ISDIR(status.st_mode)) {
    input.refusal = "it is a folder";
  } else {
    recognise_content(input, read_input_head(input.readable_path, kHeadBytes));
  }
  return input;
}

}  // namespace waveprof::formats
