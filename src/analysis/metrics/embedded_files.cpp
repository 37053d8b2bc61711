#include "analysis/metrics/embedded_files.h"

namespace waveprof::metrics {

std::span<const CatalogueFile> embedded_files() {
  static constexpr CatalogueFile kFiles[] = {
#include "catalogue_files.inc"
  };
  return kFiles;
}

}  // namespace waveprof::metrics
