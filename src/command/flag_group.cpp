#include "command/flag_group.h"

#include <algorithm>

#include "command/capture_flags.h"
#include "launch/passes.h"

namespace waveprof {

std::vector<FlagGroupInfo>& flag_groups() {
  static std::vector<FlagGroupInfo> all;
  return all;
}

void RecordFlags::declare(Options& options, const std::string& amd_name) {
  std::vector<FlagGroupInfo> ordered = flag_groups();
  std::stable_sort(
      ordered.begin(), ordered.end(),
      [](const FlagGroupInfo& a, const FlagGroupInfo& b) { return a.order < b.order; });
  for (const FlagGroupInfo& info : ordered) {
    groups_.emplace_back(info.create())->declare(options, plan, amd_name);
  }
  options.target_command(plan.command);
}

launch::Outcome RecordFlags::run(const launch::CaptureReader& reader) {
  for (const auto& group : groups_) group->prepare(plan);
  choose_default_folder(plan, plan.command.empty() ? "attached" : plan.command[0]);
  for (const auto& group : groups_) group->starting(plan);
  const launch::Outcome outcome = launch::run(plan, reader);
  const auto write_results = [this] {
    for (const auto& group : groups_) group->finished(plan);
  };
  plan.attach ? write_results() : launch::keep_status_through(write_results);
  return outcome;
}

}  // namespace waveprof
