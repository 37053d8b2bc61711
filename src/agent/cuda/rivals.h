#pragma once

namespace waveprof::cuda {

// CUPTI lets any later caller take over its buffers and its clock, or switch its records off. From
// now on, other code in the process that tries gets a warning instead.
void keep_rivals_from_cupti();

}  // namespace waveprof::cuda
