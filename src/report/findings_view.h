#pragma once

#include <span>
#include <string>

#include "analysis/findings/finding.h"
#include "base/json_writer.h"

namespace waveprof::report {

// The first `count` of them, after an empty line; "" when there are none.
std::string findings_text(std::span<const analysis::Finding> findings, size_t count);

// Writes an array.
void write_findings(JsonWriter& json, std::span<const analysis::Finding> findings);

}  // namespace waveprof::report
