#pragma once

#include <span>
#include <string>

#include "analysis/findings/finding.h"

namespace waveprof::report {

// The first `count` of them, after an empty line; "" when there are none.
std::string findings_text(std::span<const analysis::Finding> findings, size_t count);

}  // namespace waveprof::report
