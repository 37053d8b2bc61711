#include "binary/patch/selection.h"

#include <algorithm>

#include "base/files.h"

namespace waveprof::binary::patch {
namespace {

// Probes run on these, so they can never have probes themselves.
constexpr std::string_view kFoundations[] = {"libc.so", "libc-2.",    "ld-linux",   "ld-2.",
                                             "libdl.",  "libpthread", "libwaveprof"};
constexpr std::string_view kInternalLibraries[] = {
    "librt.",     "libutil.",  "libresolv",  "libnss_",     "libstdc++", "libc++",
    "libgcc_s",   "libunwind", "libasan",    "libtsan",     "libubsan",  "liblsan",
    "libcuda.",   "libcupti",  "libnvidia-", "libnvperf",   "libpfm",    "libpapi",
    "librocprof", "libroctx",  "libhsa-",    "libamd_comgr"};

// Plumbing of the compiler, the standard library and MPI, which only clutters a call tree.
bool is_runtime_helper(std::string_view name) {
  static const Pattern helpers(
      "^(std::_|__gnu_cxx::|__(cxa|libc|do_global)_|frame_dummy$|_(init|fini)$|\\.)|tm_clones$|"
      "^(non-)?virtual thunk|^std::.*::_[MS]_|^P?MPI_(Init|Finalize)|^Kokkos::Profiling::");
  return helpers.found_in(name);
}

bool is_assembly_or_system_source(std::string_view module) {
  return module.ends_with(".s") || module.ends_with(".S") ||
         module.find("/sysdeps/") != std::string_view::npos;
}

bool is_outside(const std::vector<std::string>& allowed, std::string_view value) {
  return !allowed.empty() && value != "unknown" &&
         std::find(allowed.begin(), allowed.end(), value) == allowed.end();
}

bool is_restricted(const Selection& selection) {
  return selection.listed || !selection.module_restrict.empty() ||
         !selection.function_restrict.empty();
}

}  // namespace

bool any_found_in(const Patterns& patterns, std::string_view text) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [text](const Pattern& pattern) { return pattern.found_in(text); });
}

bool Selection::takes_everything() const {
  return !names_modules() && !is_restricted(*this) && function_exclude.empty() &&
         instruction_exclude.empty() && linkages.empty() && visibilities.empty() &&
         allow_overlapping &&
         (min_instructions | min_address_range | min_instructions_loop | min_address_range_loop) ==
             0;
}

bool Selection::names_modules() const {
  return !module_include.empty() || !module_exclude.empty() || !module_restrict.empty() ||
         skip_internals || listed || !unlisted.empty();
}

bool Selection::reaches_libraries() const {
  if (program_only) return false;
  return every_library || is_restricted(*this) || !module_include.empty() ||
         !function_include.empty();
}

std::string_view Selection::why_internal(const std::string& library_path) const {
  const std::string name = file_name(library_path);
  const auto is_among = [&](const auto& prefixes) {
    return std::any_of(std::begin(prefixes), std::end(prefixes), [&](std::string_view prefix) {
      return name.starts_with(prefix) || name.starts_with(file_name(prefix));
    });
  };
  if (is_among(kFoundations)) return "probes themselves run on it";
  if (is_among(ordinary_libraries) || any_found_in(internal_module_include, library_path)) {
    return "";
  }
  return is_among(kInternalLibraries) || is_among(internal_libraries) ? "it is internal" : "";
}

void examine(const Selection& selection, FunctionInfo& function) {
  const auto set = [&](Finding finding, bool value) {
    function.findings[static_cast<size_t>(finding)] = value;
  };
  const auto is_named = [&](const Patterns& patterns) {
    return any_found_in(patterns, function.name) ||
           (function.signature != function.name && any_found_in(patterns, function.signature));
  };
  const auto is_in = [&](const Patterns& patterns) {
    return !patterns.empty() && (any_found_in(patterns, function.module) ||
                                 any_found_in(patterns, file_name(function.path)));
  };
  const auto is_listed = [&](const std::set<std::string>& list) {
    return !list.empty() && list.contains(function.module + '\t' + function.name);
  };
  if (selection.skip_internals) {
    set(Finding::kInternalModule,
        is_assembly_or_system_source(function.module) && !is_in(selection.internal_module_include));
    set(Finding::kInternalFunction,
        is_runtime_helper(function.name) && !is_named(selection.internal_function_include));
  }
  set(Finding::kUserExcluded, is_named(selection.function_exclude) ||
                                  is_in(selection.module_exclude) || is_listed(selection.unlisted));
  set(Finding::kOverlapping, function.is_overlapping && !selection.allow_overlapping);
  set(Finding::kDynamicCallsite, function.has_indirect_call && selection.dynamic_callsites);
  if (selection.listed) {
    set(Finding::kNotInRestriction, !is_listed(*selection.listed));
  } else if (!selection.module_restrict.empty()) {
    set(Finding::kNotInRestriction, !is_in(selection.module_restrict));
  } else if (!selection.function_restrict.empty()) {
    set(Finding::kNotInRestriction, !is_named(selection.function_restrict));
  }
  set(Finding::kUserIncluded,
      is_named(selection.function_include) || is_in(selection.module_include));
  for (const std::string& callee : function.callees) {
    if (any_found_in(selection.caller_include, callee)) set(Finding::kCallsIncluded, true);
  }
  set(Finding::kLinkage, is_outside(selection.linkages, function.linkage));
  set(Finding::kVisibility, is_outside(selection.visibilities, function.visibility));
  const bool loops = function.loop_count > 0;
  set(Finding::kAddressRange, function.address_range < (loops ? selection.min_address_range_loop
                                                              : selection.min_address_range));
  set(Finding::kInstructionCount,
      function.instruction_count <
          (loops ? selection.min_instructions_loop : selection.min_instructions));
  for (const auto& [address, text] : function.instructions) {
    if (any_found_in(selection.instruction_exclude, text)) set(Finding::kInstructionExcluded, true);
  }
}

std::string_view why_excluded(const Selection& selection, const FunctionInfo& function,
                              bool for_coverage) {
  const auto has = [&](Finding finding) { return function.has(finding); };
  if (has(Finding::kInternalModule)) return "from an assembly or system source";
  if (has(Finding::kInternalFunction)) return "a helper of the compiler or a runtime";
  if (selection.skip_internals && function.instruction_count < 2) return "a single instruction";
  if (has(Finding::kUserExcluded)) return "matches an exclude pattern";
  if (has(Finding::kOverlapping)) return "overlaps another function; see --allow-overlapping";
  const bool is_in_scope = !function.is_in_library || selection.every_library;
  if (has(Finding::kDynamicCallsite) && is_in_scope && !for_coverage) return "";
  if (has(Finding::kNotInRestriction)) {
    return selection.listed ? "not in the loaded reports" : "matches no restrict pattern";
  }
  if (is_restricted(selection) || has(Finding::kUserIncluded)) return "";
  if (!is_in_scope) return "in a library that no pattern names";
  if (has(Finding::kCallsIncluded)) return "";
  if (has(Finding::kLinkage) && !for_coverage) return "its linkage is not in --linkage";
  if (has(Finding::kVisibility) && !for_coverage) return "its visibility is not in --visibility";
  if (has(Finding::kAddressRange)) return "smaller than --min-address-range";
  if (has(Finding::kInstructionCount)) return "shorter than --min-instructions";
  if (has(Finding::kInstructionExcluded)) return "has an instruction in --instruction-exclude";
  return "";
}

}  // namespace waveprof::binary::patch
