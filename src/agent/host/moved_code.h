#pragma once

#include "agent/agent.h"

namespace waveprof::agent {

// Maps an address in code that probes moved or added back to the program's own, so that sampled
// stacks pass through it. It gets the interrupted address and every return address, each with its
// stack pointer, in a signal handler.
using CodeTranslator = void (*)(uint64_t& pc, uint64_t& sp);
WAVEPROF_EXPORT void set_code_translator(CodeTranslator translator);

}  // namespace waveprof::agent
