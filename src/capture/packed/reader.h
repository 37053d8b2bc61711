#pragma once

#include <functional>
#include <string>

#include "model/sink.h"

namespace waveprof::capture {

// Reads every block that is whole, and counts the others as loss. Throws if `path` is no part at
// all, or is from a later version. `shift` is added to every time.
void read_packed_part(const std::string& path, model::Catalog& catalog, model::Sink& sink,
                      int64_t shift = 0);

// The same for a part that is being made: `next` gives each output of its PackedWriter, then "".
void read_packed_stream(const std::string& name, const std::function<std::string()>& next,
                        model::Catalog& catalog, model::Sink& sink, int64_t shift);

}  // namespace waveprof::capture
