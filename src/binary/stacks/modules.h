// The code that a process has loaded, as an unwinder needs to know it.
#pragma once

#include <cstdint>

#include "binary/call_frames.h"
#include "binary/stacks/registers.h"

namespace waveprof::binary {

struct PythonRuntime {
  uint64_t address = 0;  // of _PyRuntime; 0 in a module that is not CPython
  uint32_t minor_version = 0;
};

struct Module {
  bool holds(uint64_t address) const { return start <= address && address < end; }

  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t bias = 0;    // an address in the process minus the same address in the file
  uint32_t serial = 0;  // the same only for the same code
  bool is_waveprof = false;
  bool is_generated = false;  // it is in no file
  CallFrames frames;          // with the file's addresses
  PythonRuntime python;
  uint64_t entry = 0;  // where a process would start, if that is known
};

class Modules {
 public:
  // Null where there is no code. `is_code` says that the address is not a guess, and so is worth a
  // search at any cost. The result lasts until the next call.
  virtual const Module* find(uint64_t address, bool is_code) = 0;
  // Maps an address in code that probes moved or added, with its stack pointer, to the original.
  virtual void translate(uint64_t& pc, uint64_t& sp) = 0;
  // Goes from a frame of generated code to its caller's, if the runtime that made it says how.
  virtual bool step_generated(Registers& /*registers*/, bool /*was_interrupted*/) { return false; }

 protected:
  ~Modules() = default;
};

}  // namespace waveprof::binary
