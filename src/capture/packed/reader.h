#pragma once

#include <string>

#include "model/sink.h"

namespace waveprof::capture {

// Reads every block that is whole, and counts the others as loss. Throws if `path` is no part at
// all, or is from a later version.
void read_packed_part(const std::string& path, model::Catalog& catalog, model::Sink& sink);

}  // namespace waveprof::capture
