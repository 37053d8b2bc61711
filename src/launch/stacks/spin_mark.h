// Tells a thread that spins in one wait from one that comes back to the same wait again and again.
// Its stack looks the same in both cases, but work in between leaves traces in the stack's memory.
#pragma once

#include <cstdint>
#include <vector>

#include "binary/stacks/unwinder.h"
#include "capture/raw/sample_writer.h"

namespace waveprof::launch {

struct SpinMark {
  bool is_same_wait(const SpinMark& earlier) const;

  bool is_in_waiting_library = false;
  uint64_t callers = 0;  // a hash of their addresses
  uint64_t traces = 0;   // a hash of what would change if the thread got on
  // In NVIDIA's driver: a copy of the stack's memory from this address up to the library's caller.
  uint64_t copy_start = 0;
  std::vector<uint64_t> copy;
  uint64_t stack_pointer = 0;
};

SpinMark spin_mark(const binary::NativeStack& stack, const binary::Registers& registers,
                   const capture::SampleWriter& modules, binary::ProcessMemory& memory);

}  // namespace waveprof::launch
