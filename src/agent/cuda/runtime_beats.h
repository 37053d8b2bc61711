#pragma once

namespace waveprof::cuda {

// Makes the program's waits for the GPU, and its launches of graphs, post beats. CUPTI could report
// them, but it slows every launch just by being there. So this works only where the CUDA runtime is
// a shared library, as in PyTorch.
void beat_in_runtime_calls();

}  // namespace waveprof::cuda
