// Over half of the operators that a model runs only make a view or an empty tensor, and PyTorch
// takes longer to call an observer than to run them. It has a flag that hides an operator from all
// observers, which is set here for as long as ours is the only one.
#pragma once

namespace waveprof::agent {

// `library` is libtorch_cpu, which has our observers and no others. Does nothing unless the flag is
// found, and the start of another observer would be noticed.
void hide_views(void* library);

// The gradients of some views launch work, which gets its module from the view. Call this once
// autograd is seen to record.
void show_views_with_gradients();

}  // namespace waveprof::agent
