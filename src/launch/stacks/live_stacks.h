// `stacks`: one look at running processes and their descendants, which need no preparation.
#pragma once

#include <cstdint>
#include <span>

#include "model/sink.h"

namespace waveprof::launch {

// Gives `sink` a Standstill for each thread. It is an Error if one of `pids` is not there or may
// not be looked at; the same of a descendant is a note in the catalog.
void read_live_stacks(std::span<const uint32_t> pids, bool with_interpreter,
                      model::Catalog& catalog, model::Sink& sink);

}  // namespace waveprof::launch
