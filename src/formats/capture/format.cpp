#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "capture/capture.h"
#include "capture/packed/layout.h"
#include "capture/part_name.h"
#include "capture/raw_layout.h"
#include "formats/capture/symbolizer.h"
#include "formats/importer.h"
#include "formats/input_format.h"

namespace waveprof::formats {
namespace {

// Goes from one block's header to the next. A raw or damaged part could hold anything.
void look_for_kernel_detail(const std::string& part, Input& input) {
  const int file = open(part.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  capture::BlockHeader block{};
  for (off_t at = sizeof(capture::PackedHeader);
       !input.has_counters && pread(file, &block, sizeof block, at) == sizeof block;
       at += sizeof block + block.stored_bytes) {
    const bool is_block = block.magic == capture::kBlockMagic;
    const Table table{index_of(block.kind)};
    input.has_counters = is_block && table == Table::kCounterValues;
    input.may_have_kernel_detail |= !is_block || input.has_counters || table == Table::kPcSamples;
    if (!is_block) break;
  }
  close(file);
}

// Each pass is a launch of its own.
bool was_launched_again(const std::string& folder) {
  std::set<int64_t> ranks;
  for (const std::string& path : list_folder(folder)) {
    if (!path.ends_with(capture::kLaunchSuffix)) continue;
    if (!ranks.insert(capture::rank_of_launch(path)).second) return true;
  }
  return false;
}

bool recognise_capture(Input& input, std::string_view /*head*/) {
  if (!capture::is_capture(input.path)) return false;
  capture::Capture capture(input.path, nullptr);
  for (const std::string& part : capture.parts()) look_for_kernel_detail(part, input);
  input.may_have_passes =
      input.may_have_kernel_detail && is_folder(input.path) && was_launched_again(input.path);
  return true;
}

void read_capture(const Input& input, Importer& importer) {
  Catalog& catalog = importer.catalog;
  const size_t known = catalog.all<Process>().size();
  capture::Capture capture(input.path, make_capture_symbolizer());
  const bool had_parts = !capture.parts().empty();
  // A part's name holds its launch's random id, so a second one is in a copy of the capture.
  std::erase_if(capture.parts(), [&](const std::string& part) {
    const std::string stem = capture::stem_of(part);
    return capture::parse_part_name(stem) && !importer.claim(file_name(stem), input.path);
  });
  if (had_parts && capture.parts().empty()) return;
  capture.read(catalog, importer.sink());
  for (const Process& process : catalog.all<Process>().subspan(known)) {
    importer.claim(catalog[process.guid], input.path);
  }
}

const FormatRegistration kCapture({.name = "capture",
                                   .clue = Clue::kName,
                                   .is_original = true,
                                   .recognise = recognise_capture,
                                   .read = read_capture});

}  // namespace
}  // namespace waveprof::formats
