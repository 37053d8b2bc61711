// A place in the code where a marker is to be written, and what the marker says.
#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "accesses.h"

namespace waveprof::marker_pass {

// A marker is `id << 2 | flags`. One with neither flag is a point.
inline constexpr uint32_t kExit = 1;
inline constexpr uint32_t kEnter = 2;
inline constexpr unsigned kFlagBits = 2;

// What an id stands for. Sites with equal labels share an id.
struct Label {
  static constexpr char kFunction = 'F';
  static constexpr char kUserScope = 'U';
  static constexpr char kPoint = 'P';

  char kind = 0;     // 0 for a marker without an id of ours
  std::string text;  // a name, then perhaps "@" and a place in the source
  uint32_t payload_words = 0;
  std::string instance;  // tells apart labels that read the same

  auto key() const { return std::tie(kind, text, payload_words, instance); }
  bool operator<(const Label& other) const { return key() < other.key(); }
};

struct Site {
  llvm::Instruction* before = nullptr;
  uint32_t flags = 0;
  Label label;
  // At most one of these is set.
  llvm::Value* own_word = nullptr;  // the program's, to write in place of an id and flags
  llvm::Value* data = nullptr;      // follows the marker
  std::optional<Access> traced;     // its addresses follow the marker
};

using Sites = std::vector<Site>;

bool is_kernel(const llvm::Function& function);
// Whether the module is compiled by itself, rather than to be linked with others (-fgpu-rdc).
bool is_whole_code_object();

// The name of the function that `instruction` calls, or "".
llvm::StringRef callee_name(const llvm::Instruction& instruction);
// Whether it leaves nothing in the machine code, as a note for the debugger does.
bool is_bookkeeping(const llvm::Instruction& instruction);
// The first instruction after `instruction` that is not bookkeeping.
llvm::Instruction* next_work(llvm::Instruction& instruction);
// After the local variables, which have to stay in the first block when that is split.
llvm::Instruction* start_of_body(llvm::Function& function);

// "@file:line", or "" without debug information.
std::string source_suffix(const llvm::Function& function);
// The same, followed by " -> file:line" for each call that was inlined.
std::string source_suffix(const llvm::Instruction& instruction);

// Fails the compilation, with the instruction's place in the source.
void report_error(const llvm::Instruction& instruction, const llvm::Twine& message);

}  // namespace waveprof::marker_pass
