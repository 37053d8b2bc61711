// What GPU collectors tell the recorder of operators.
#pragma once

#include <span>

#include "agent/agent.h"

// Records PyTorch's operators on every thread from now on, if the launcher asks for it and PyTorch
// is loaded. A C++ program never imports it, so GPU collectors call this when they start, and now
// and then. It takes the loader's lock until it has succeeded.
extern "C" WAVEPROF_EXPORT void waveprof_watch_operators();

namespace waveprof::agent {

// A stream began (1) or ended (-1) being captured into a graph. Meanwhile operators are noted even
// if collection is paused, since the graph's kernels may run later and get their names from them.
WAVEPROF_EXPORT void count_graph_captures(int change);
// The end of those that are under way will not be seen.
WAVEPROF_EXPORT void forget_graph_captures();
WAVEPROF_EXPORT bool is_capturing_graph();

// Around a kernel's launch. Triton and torch.compile launch from Python with no operator around,
// so such a kernel is recorded as an operator of its own name.
WAVEPROF_EXPORT void enter_launch(const char* kernel);
WAVEPROF_EXPORT void leave_launch();

// For a runtime that numbers only the GPUs that it sees, while the capture numbers all: the
// capture's index for each of PyTorch's. Call it before PyTorch allocates.
WAVEPROF_EXPORT void renumber_gpus(std::span<const uint32_t> indices);

// Gives an allocation the calling thread's site, unless that is an open operator's, and says
// whether it is for parameters. It never waits for the GIL. Returns false in a program without
// Python.
WAVEPROF_EXPORT bool add_python_site(model::MemoryEvent& event);

}  // namespace waveprof::agent
