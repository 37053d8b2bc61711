// Tells the launcher which GPUs to sample. Setting a sampler up holds the driver's locks, which a
// program needs too while it allocates and loads kernels. So the news waits until that is over.
#pragma once

#include <cuda.h>

namespace waveprof::cuda {

// The calling thread gives work to this context. A context alone is no sign of use: many ranks have
// one on GPU 0.
void on_work_in(CUcontext context);
// The program allocates. Kernels that are launched for the first time count as that too.
void on_setting_up();
// A new session may have another launcher.
void forget_gpus_in_use();
// Call it now and then, from one thread.
void announce_gpus_once_settled();

}  // namespace waveprof::cuda
