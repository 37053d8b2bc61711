#pragma once

#include <span>
#include <string>

#include "analysis/findings/gains.h"
#include "base/json_writer.h"

namespace waveprof::report {

// The first `count` of them, after an empty line; "" when there are none.
std::string findings_text(std::span<const analysis::Finding> findings, size_t count,
                          const std::optional<analysis::JointGain>& joint);

// Into an object that the caller has begun.
void write_gain_fields(JsonWriter& json, const analysis::Prediction& prediction);

}  // namespace waveprof::report
