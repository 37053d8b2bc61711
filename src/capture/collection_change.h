#pragma once

#include <fcntl.h>

#include <cstdint>

#include "model/ids.h"

namespace waveprof::capture {

// How agents tell the launcher's watchers about pauses: they append these to the file that the
// setting WAVEPROF_COLLECTION_LOG names. It is not part of the capture.
struct CollectionChange {
  model::Time time;
  uint32_t pid;
  uint32_t collecting;
};

// The file is the launcher's, reached through /proc. These show that the path still leads there,
// and not to a file of a process that has since got the launcher's id.
inline constexpr int kCollectionLogSeals = F_SEAL_SEAL | F_SEAL_SHRINK;

}  // namespace waveprof::capture
