#pragma once

namespace waveprof::cuda {

// CUPTI lets any later caller take over its buffers and its clock, or switch its records off. From
// now on, other code in the process that tries gets a warning instead.
void keep_rivals_from_cupti();
void let_rivals_have_cupti();

// Counters and PC samples need no subscriber, so another tool can have those. The launcher's
// sampler then ends.
void let_rivals_have_counters();

}  // namespace waveprof::cuda
