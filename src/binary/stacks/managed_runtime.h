// A virtual machine whose frames can be named from its own tables, read from outside. So it needs
// no flag, and may have been running for long. It runs on meanwhile: any pointer may be stale.
#pragma once

#include <memory>
#include <string>

#include "binary/elf_file.h"
#include "binary/stacks/unwinder.h"

namespace waveprof::binary {

struct ManagedFunction {
  std::string name;
  std::string file;
  uint32_t line = 0;  // its first
};

// Serves the threads of one process.
class ManagedRuntime {
 public:
  // Makes the reader for a file that is loaded with this bias. It reads from `memory`.
  using Make = std::unique_ptr<ManagedRuntime> (*)(const ElfFile& file, uint64_t bias,
                                                   ProcessMemory& memory);

  virtual ~ManagedRuntime() = default;

  // Goes from a frame of generated code to its caller's, if the runtime says how.
  virtual bool step(Registers& /*registers*/, bool /*was_interrupted*/, ProcessMemory& /*stack*/) {
    return false;
  }
  // For a frame without call frame information. Null if it is none of the runtime's, or not known.
  // The result lasts until the next call.
  virtual const ManagedFunction* function_of(const NativeStack& frames, size_t index,
                                             const Registers& innermost, ProcessMemory& stack) = 0;
  // Why no frame gets a name, or "".
  virtual std::string_view problem() const = 0;
};

inline constexpr std::string_view kHotSpotSymbol = "gHotSpotVMStructs";
std::unique_ptr<ManagedRuntime> make_hotspot(const ElfFile& file, uint64_t bias,
                                             ProcessMemory& memory);

inline constexpr std::string_view kV8Symbol = "v8dbg_off_fp_function";
std::unique_ptr<ManagedRuntime> make_v8(const ElfFile& file, uint64_t bias, ProcessMemory& memory);

}  // namespace waveprof::binary
