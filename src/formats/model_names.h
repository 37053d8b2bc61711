// This folder does nothing but translate to and from the model, so it uses its names unqualified.
#pragma once

#include "model/sink.h"

namespace waveprof::formats {
using namespace model;
}  // namespace waveprof::formats
