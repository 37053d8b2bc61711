#include "base/text.h"
#include "formats/amd/run_names.h"
#include "formats/input_format.h"
#include "formats/io/input_file.h"
#include "formats/rocprof_json/reader.h"

namespace waveprof::formats {
namespace {

// What follows `key` and its colon, or "".
std::string_view value_of(std::string_view head, std::string_view key) {
  const size_t at = head.find(key);
  if (at == head.npos) return "";
  return head.substr(std::min(head.find_first_not_of(" \t\r\n:", at + key.size()), head.size()));
}

bool lists_counters(std::string_view head) {
  const std::string_view counters = value_of(head, "\"counters\"");
  return counters.starts_with('[') && trim(counters.substr(1)).starts_with('{');
}

// The list follows those of the agents, which take 100 KB for each GPU.
bool find_counters(const Input& input) {
  return lists_counters(read_input_head(input.readable_path, 4 << 20));
}

bool recognise_results(Input& input, std::string_view head) {
  if (!contains(head, "\"rocprofiler-sdk-tool\"")) {
    if (!contains(head, "\"exec_mask\"") || contains(head, "\"ph\"")) return false;
    return input.refuse(
        "it is a fragment of rocprofv3's JSON, without \"rocprofiler-sdk-tool\" around it");
  }
  input.run = run_of(input.path);
  input.completeness = 4;
  input.may_have_kernel_detail = true;
  // Only waveprof writes several processes to one file.
  input.may_have_passes = contains(head, "\"waveprof\"") &&
                          (!value_of(head, "\"pass\"").starts_with('0') || lists_counters(head));
  return true;
}

void read_results(const Input& input, Importer& importer) {
  read_rocprof_json(input.readable_path, importer);
}

const FormatRegistration kJson({.name = "rocprof-json",
                                .clue = Clue::kJson,
                                .recognise = recognise_results,
                                .read = read_results,
                                .find_counters = find_counters});

}  // namespace
}  // namespace waveprof::formats
