// Where a process has which code. A copy serves a forked child.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "launch/host/code_files.h"

namespace waveprof::launch {

class AddressSpace {
 public:
  struct Code {
    binary::Module module;
    const CodeFile* file;
  };

  // It replaces whatever was at its addresses.
  void add(const CodeMapping& mapping);
  // Takes the mappings from /proc instead, unless the process has ended.
  void reload(Task task);

  // Null where there is no code. The result lasts until the mappings change.
  const Code* find(uint64_t address, CodeFiles& files, Task task);
  // The address of the probes' MovedCode, or 0.
  uint64_t moved_code(CodeFiles& files, Task task);
  // The path of the jitdump that the process has mapped, or "".
  const std::string& jit_dump() const { return jit_dump_; }

 private:
  struct Entry {
    CodeMapping mapping;
    std::optional<Code> code;  // once a stack has led there
  };

  std::map<uint64_t, std::shared_ptr<Entry>> by_end_;
  uint64_t in_probes_library_ = 0;
  std::string jit_dump_;
};

}  // namespace waveprof::launch
