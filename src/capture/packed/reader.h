#pragma once

#include <string>

#include "model/sink.h"

namespace waveprof::capture {

// Reads every block that is whole, and counts the others as loss. Throws if `path` is no part at
// all, or is from a later version. `shift` is added to every time.
void read_packed_part(const std::string& path, model::Catalog& catalog, model::Sink& sink,
                      int64_t shift = 0);

}  // namespace waveprof::capture
