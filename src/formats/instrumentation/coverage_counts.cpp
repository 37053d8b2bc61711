#include "formats/instrumentation/coverage_counts.h"

#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/patch/coverage_layout.h"
#include "binary/patch/image.h"

namespace waveprof::formats {
namespace {

using namespace binary::patch;

void add_counts(const std::string& path, CoverageCounts& by_label) {
  const std::string bytes = read_file(path);
  CoverageHeader header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  // Without its header, the process ended before it could count anything.
  if (header.magic != kCoverageMagic) return;
  uint64_t offset = kPageBytes;
  const std::string_view labels =
      std::string_view(bytes).substr(std::min(header.labels_offset, bytes.size()));
  for (const std::string_view label : split(labels, "\n")) {
    uint64_t count = 0;
    if (offset + sizeof count > header.labels_offset) fail("{} is damaged", path);
    std::memcpy(&count, &bytes[offset], sizeof count);
    offset += sizeof count;
    by_label[std::string(label)] += count;
  }
}

}  // namespace

CoverageCounts read_coverage_counts(const std::string& capture_folder) {
  CoverageCounts by_label;
  for (const std::string& path : list_folder(capture_folder)) {
    if (path.ends_with(kCoverageSuffix)) add_counts(path, by_label);
  }
  return by_label;
}

}  // namespace waveprof::formats
