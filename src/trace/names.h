// This folder joins what the formats read into the model, so it uses the names of both unqualified.
#pragma once

#include "formats/model_names.h"

namespace waveprof::trace {
using namespace formats;
}  // namespace waveprof::trace
