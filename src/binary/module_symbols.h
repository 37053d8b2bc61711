#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/call_frames.h"
#include "binary/debug_info.h"
#include "binary/function_index.h"

namespace waveprof::binary {

inline constexpr std::string_view kVdso = "[vdso]";
// Every process of this kernel has the same one.
ElfFile own_vdso();

// All that this machine knows about the addresses of one module that a process had loaded.
class ModuleSymbols {
 public:
  // Never fails: without the right file, problem() says why and nothing has a name.
  ModuleSymbols(const std::string& path, std::string_view build_id_in_hex);

  const std::string& problem() const { return problem_; }
  // Innermost first, and never empty. The last is the function that the others were inlined into.
  // A function without a symbol is named by its start, like "libz.so.1+0x7a40", or by the module
  // alone if even that is unknown.
  std::vector<SourceFrame> frames_at(uint64_t address);

 private:
  std::string function_at(uint64_t address) const;
  std::string stub_name(uint64_t address) const;
  std::string name_of_jump_to(uint64_t address) const;

  std::string short_name_;
  std::string problem_;
  std::optional<ElfFile> file_;
  std::optional<ElfFile> debug_file_;
  std::optional<FunctionIndex> functions_;
  std::unique_ptr<DebugInfo> debug_info_;
  CallFrames frames_;
  std::vector<CallFrames::StoredRow> frame_index_;
};

}  // namespace waveprof::binary
