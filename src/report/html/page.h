#pragma once

#include <string>

#include "analysis/diff/comparison.h"
#include "analysis/findings/investigation.h"
#include "base/json_writer.h"

namespace waveprof::report {

// One file that needs nothing else. `comparison` may be null.
void write_html_report(const std::string& path, const analysis::Investigation& investigation,
                       const analysis::Comparison* comparison);

// Writes the keys from `findings` to `notes` into an object that the caller has begun.
void write_finding_fields(JsonWriter& json, const analysis::Investigation& investigation);

}  // namespace waveprof::report
