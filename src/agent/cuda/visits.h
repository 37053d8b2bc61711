#pragma once

namespace waveprof::cuda {

// Gives the process a session whenever it collects, and takes CUPTI out of it in between. With
// `begins_at_once`, the first begins before this returns; otherwise CUDA is not called.
void start_visiting(bool begins_at_once);

}  // namespace waveprof::cuda
