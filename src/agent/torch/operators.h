#pragma once

namespace waveprof::agent {

// Records PyTorch's operators on every thread from now on, if the launcher asks for it and
// PyTorch is loaded. GPU collectors call it when they start, and now and then in case PyTorch came
// later. It takes the loader's lock until it has succeeded.
void watch_torch_operators();

}  // namespace waveprof::agent
