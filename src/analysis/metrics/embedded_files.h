#pragma once

#include <span>
#include <string_view>

namespace waveprof::metrics {

struct CatalogueFile {
  std::string_view path;  // under metrics/, such as "cdna/l2.yaml"
  std::string_view text;
};

std::span<const CatalogueFile> embedded_files();

}  // namespace waveprof::metrics
