#pragma once

#include <cupti_activity.h>

namespace waveprof::cuda {

// Writes one of CUPTI's activity records to the capture.
void emit_activity(const CUpti_Activity& record);

}  // namespace waveprof::cuda
