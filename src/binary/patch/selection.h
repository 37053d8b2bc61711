// Which functions get probes. The rules and their order are rocprof-sys-instrument's.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/pattern.h"

namespace waveprof::binary::patch {

using Patterns = std::vector<Pattern>;

bool any_found_in(const Patterns& patterns, std::string_view text);

struct Selection {
  Patterns function_include;
  Patterns function_exclude;
  Patterns function_restrict;
  Patterns module_include;
  Patterns module_exclude;
  Patterns module_restrict;
  Patterns caller_include;
  Patterns instruction_exclude;
  Patterns internal_function_include;
  Patterns internal_module_include;
  std::vector<std::string> internal_libraries;  // more of them
  std::vector<std::string> ordinary_libraries;  // no longer internal
  std::vector<std::string> linkages;            // empty for all
  std::vector<std::string> visibilities;
  // From earlier reports, as module and function names with a tab between them.
  std::optional<std::set<std::string>> listed;
  std::set<std::string> unlisted;

  uint64_t min_instructions = 0;
  uint64_t min_address_range = 0;
  uint64_t min_instructions_loop = 0;
  uint64_t min_address_range_loop = 0;
  bool dynamic_callsites = false;
  bool allow_overlapping = true;
  bool program_only = false;
  bool every_library = false;   // otherwise only a pattern brings in a library's functions
  bool skip_internals = false;  // helpers of the runtimes, and one-instruction functions

  bool takes_everything() const;
  bool names_modules() const;
  // Whether a library may have a selected function at all.
  bool reaches_libraries() const;
  // Why a library is left alone without a look at it, or "".
  std::string_view why_internal(const std::string& library_path) const;
};

// The facts about a function that the rules decide by.
enum class Finding {
  kInternalModule,
  kInternalFunction,
  kUserExcluded,
  kOverlapping,
  kDynamicCallsite,
  kNotInRestriction,
  kUserIncluded,
  kCallsIncluded,
  kLinkage,
  kVisibility,
  kAddressRange,
  kInstructionCount,
  kInstructionExcluded,
  kCount
};

struct FunctionInfo {
  uint64_t address = 0;
  uint64_t address_range = 0;
  uint64_t instruction_count = 0;
  std::string path;    // of the ELF file
  std::string module;  // the source file where that is known, or else the ELF file's name
  std::string name;
  std::string signature;  // the name with the labels that were asked for
  std::string_view linkage = "unknown";
  std::string_view visibility = "unknown";
  bool is_in_library = false;
  bool is_overlapping = false;
  bool has_indirect_call = false;
  // Only filled in when a rule or a report needs them.
  uint32_t block_count = 0;
  uint32_t loop_count = 0;
  std::vector<std::string> callees;
  std::vector<std::pair<uint64_t, std::string>> instructions;

  // The outcome.
  std::bitset<static_cast<size_t>(Finding::kCount)> findings;
  bool can_be_patched = true;
  bool is_timed = false;
  bool is_covered = false;
  bool is_incomplete = false;  // it was selected, but lacks some or all of its probes
  std::string reason;          // why it is left alone, or which of its loops and blocks are

  bool has_probes() const { return is_timed || is_covered; }
  bool has(Finding finding) const { return findings[static_cast<size_t>(finding)]; }
};

void examine(const Selection& selection, FunctionInfo& function);
// From the findings; "" for a function that is selected.
std::string_view why_excluded(const Selection& selection, const FunctionInfo& function,
                              bool for_coverage);

}  // namespace waveprof::binary::patch
