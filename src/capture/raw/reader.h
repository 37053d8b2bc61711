#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "capture/symbolizer.h"
#include "model/sink.h"

namespace waveprof::capture {

// `stem` is the path of the part's files without their suffixes. `shift` is added to every time.
void read_raw_part(const std::string& stem, Symbolizer& symbolizer, model::Catalog& catalog,
                   model::Sink& sink, int64_t shift = 0);

// For a caller that wants only what happened `since` then, and knows that the part may still grow.
// That it is not closed, and what a ring discarded earlier, are then no loss.
void read_raw_part_since(const std::string& stem, Symbolizer& symbolizer, model::Catalog& catalog,
                         model::Sink& sink, model::Time since);

// The key of a process's row, on which its parts and its launcher agree.
model::Process process_key(model::Catalog& catalog, uint64_t launch, std::string_view host,
                           uint32_t pid, uint32_t pass);

}  // namespace waveprof::capture
