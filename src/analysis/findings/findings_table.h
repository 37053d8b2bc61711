#pragma once

#include <span>

#include "analysis/findings/finding.h"
#include "model/result_table.h"

namespace waveprof::analysis {

// It refers to `findings`. People read findings as paragraphs, so it has no headings.
model::ResultTable findings_table(std::span<const Finding> findings);

}  // namespace waveprof::analysis
