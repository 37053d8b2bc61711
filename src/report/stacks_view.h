// Where the threads of a live or recorded job stand.
#pragma once

#include <string>

#include "analysis/hangs/stack_groups.h"
#include "base/json_writer.h"

namespace waveprof::report {

struct StacksResult {
  const analysis::Cast& cast;
  std::span<const analysis::Holdup> holdups;
  std::span<const analysis::StackGroup> groups;
  std::span<const std::string> notes;
};

// Unless `in_full`, long runs of libraries' frames are shortened, and so are names and paths.
std::string stacks_text(const StacksResult& result, bool in_full);
void write_stacks_json(JsonWriter& json, const StacksResult& result);

}  // namespace waveprof::report
