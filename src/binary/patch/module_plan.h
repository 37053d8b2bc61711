// From an ELF file and the user's wishes to its probe image and the account of each function.
#pragma once

#include <string>
#include <vector>

#include "binary/patch/image_builder.h"
#include "binary/patch/selection.h"

namespace waveprof::binary::patch {

struct Labels {
  bool file = false;
  bool line = false;
  bool result = false;
  bool arguments = false;
};

struct ProbeOptions {
  Selection selection;
  Labels labels;
  bool time_calls = true;
  bool time_loops = false;
  Coverage coverage = Coverage::kNone;
  RuntimeOptions runtime;
  std::vector<std::string> environment;  // NAME=value defaults that a rewritten file carries
  bool describe = false;                 // fill in all that reports show
  bool list_instructions = false;
  bool may_use_cache = false;  // nothing will look at single functions
};

struct Tally {
  uint64_t functions = 0;
  uint64_t patched = 0;
  uint64_t incomplete = 0;
};

struct ModulePlan {
  std::string path;
  std::string image;  // empty for a dependency that no pattern can match
  Tally tally;
  std::vector<FunctionInfo> functions;  // empty if the plan came from the cache

  const ImageHeader& header() const { return *reinterpret_cast<const ImageHeader*>(image.data()); }
};

// Opens a file that can be instrumented; any other is an Error that says why.
ElfFile open_instrumentable(const std::string& path);

// `path` names the module in reports. A dependency is a library that the user did not name.
ModulePlan plan_module(const ElfFile& file, const std::string& path, const ProbeOptions& options,
                       bool is_dependency);

}  // namespace waveprof::binary::patch
