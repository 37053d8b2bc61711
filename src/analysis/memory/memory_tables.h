#pragma once

#include <string>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {

// For programs: a row for each GPU, with its holders inside.
model::ResultTable memory_table(const Summary& summary);
// For people: those of the fullest GPU.
model::ResultTable memory_owner_table(const Summary& summary);

// One that ran out, or else the one with the highest peak. Null if none is known.
const GpuMemory* fullest_gpu(const Summary& summary);
// "GPU 0", with its rank or process if that tells it from others.
std::string name_of_gpu(const GpuMemory& memory, const Summary& summary);
// "activations 9.1 GB, parameters 2.0 GB". Empty if the kinds are not known.
std::string kinds_in_words(const MemoryHolders& holders);

}  // namespace waveprof::analysis
