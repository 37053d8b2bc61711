// Each NVTX domain has its own stack of ranges on a thread. The agent has one, so that ranges of
// several domains still nest where they can. A null domain is the default one.
#pragma once

namespace waveprof::cuda {

// Both return the range's level in its domain, from 0; popping nothing gives -1.
int push_in_domain(const void* domain, const char* name);
int pop_in_domain(const void* domain);

}  // namespace waveprof::cuda
