// Coverage as rocprof-sys writes it.
#pragma once

#include <string>

#include "analysis/coverage.h"

namespace waveprof::report {

std::string coverage_percentages(const analysis::Coverage& coverage);
std::string coverage_text(const analysis::Coverage& coverage);
std::string coverage_json(const analysis::Coverage& coverage);

}  // namespace waveprof::report
