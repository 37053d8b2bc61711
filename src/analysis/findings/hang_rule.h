#pragma once

#include <optional>

#include "analysis/findings/finding.h"
#include "analysis/hangs/scene.h"

namespace waveprof::analysis {

// Nothing for a job that ended well, and for one that was only idle or at work when it was ended.
std::optional<Finding> find_hang(const Scene& scene, const model::Catalog& catalog);

}  // namespace waveprof::analysis
