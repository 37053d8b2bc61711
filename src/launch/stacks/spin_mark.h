// Tells a thread that spins in one wait from one that comes back to the same wait again and again.
// Its stack looks the same in both cases, but work in between leaves traces in the stack's memory.
#pragma once

#include <cstdint>

#include "binary/stacks/unwinder.h"
#include "capture/raw/sample_writer.h"

namespace waveprof::launch {

struct SpinMark {
  bool operator==(const SpinMark&) const = default;

  bool is_in_waiting_library = false;
  uint64_t callers = 0;  // a hash of their addresses
  uint64_t traces = 0;   // a hash of what would change if the thread got on
};

SpinMark spin_mark(const binary::NativeStack& stack, const binary::Registers& registers,
                   const capture::SampleWriter& modules, binary::ProcessMemory& memory);

}  // namespace waveprof::launch
