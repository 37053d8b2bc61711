// Where the threads of a live or recorded job stand.
#pragma once

#include <string>

#include "analysis/hangs/stack_groups.h"
#include "base/json_writer.h"

namespace waveprof::report {

inline constexpr size_t kStackFunctionWidth = 48;

struct StacksResult {
  StacksResult(const analysis::Scene& scene, const model::Catalog& catalog)
      : cast(scene, catalog),
        holdups(analysis::find_holdups(cast)),
        groups(analysis::group_stacks(cast, holdups)),
        notes(analysis::notes_on_stacks(cast)) {}

  analysis::Cast cast;
  std::vector<analysis::Holdup> holdups;
  std::vector<analysis::StackGroup> groups;
  std::vector<std::string> notes;
};

// What people are shown of it, in the terminal and in the page.
struct StacksOutline {
  // The short form leaves out the middle of a long run of libraries' frames, and the frames that
  // every thread begins with.
  enum class Part { kShown, kMiddle, kStartUp };

  struct Frame {
    model::FrameId id{};
    std::string function;
    std::string place;
    std::string short_function;
    std::string short_place;
    bool is_users = false;
    Part part = Part::kShown;
  };

  struct Group {
    const analysis::StackGroup* threads = nullptr;
    std::string title;
    std::vector<Frame> frames;  // the innermost first
  };

  std::string headline;
  std::span<const analysis::Holdup> holdups;
  std::vector<std::string> gpu_work;  // that has not finished
  std::vector<Group> groups;
};

StacksOutline outline_of(const StacksResult& result);

// Unless `in_full`, long runs of libraries' frames are shortened, and so are names and paths.
std::string stacks_text(const StacksResult& result, bool in_full);
void write_stacks_json(JsonWriter& json, const StacksResult& result);

}  // namespace waveprof::report
