// Brings rocprofiler-sdk and our tool together inside the program, where it is known which ROCm the
// program uses.
//
// A variable names tools to the SDK. Where it is set and no SDK can be found, ROCm ends the
// program. So it is set only during the calls that start the SDK, and no child inherits it.
#pragma once

#include "agent/agent.h"

// Makes `call`, which calls `function` of rocprofiler-register or of the SDK, and gives its result.
// If there is no SDK for our tool, the capture says why.
extern "C" WAVEPROF_EXPORT int waveprof_offer_rocm_tool(const void* function, int (*call)(void*),
                                                        void* data);
