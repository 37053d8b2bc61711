#pragma once

#include <string_view>

#include "analysis/metrics/embedded_files.h"
#include "base/error.h"
#include "formats/io/yaml_entry.h"

namespace waveprof::analysis {

// A file of metrics/operators/, as it was built in.
inline formats::YamlEntry read_data_file(std::string_view path) {
  for (const metrics::CatalogueFile& file : metrics::embedded_files()) {
    if (file.path == path) return formats::parse_own_yaml(file.text, file.path);
  }
  fail("{} is not built in", path);
}

}  // namespace waveprof::analysis
