// Gives every nanosecond in which a GPU was idle one cause, from what the thread that launched the
// next work was doing. docs/findings.md states the rules.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analysis/findings/activity.h"
#include "analysis/replay/change.h"
#include "analysis/steps/lane.h"

namespace waveprof::analysis {

// A gap is put down to the kind of call that the thread was in.
using IdleCause = CallKind;
inline constexpr size_t kIdleCauses = kCallKinds;

std::string_view name_of(IdleCause cause);

struct DeviceIdle {
  model::DeviceId device{};
  uint64_t window_ns = 0;  // from its first work to its last
  uint64_t idle_ns = 0;
  uint64_t of_cause[kIdleCauses] = {};  // these add up to idle_ns
};

struct IdleGaps {
  std::vector<DeviceIdle> devices;
  // The same without the gaps that reach over an edge of the steady state.
  std::vector<DeviceIdle> in_whole_gaps;

  // The rest is added up over the devices.
  uint64_t before_work[kIdleCauses][kWorkKinds] = {};  // by the kind of work that ended the gap
  // The launch gaps before work outside and inside an optimizer. A large kernel that was launched
  // in good time follows the last as closely as the GPU can make it, so that gap is left out.
  uint64_t closable[2][kWorkKinds] = {};
  uint64_t gaps[kIdleCauses] = {};
  std::vector<uint64_t> in_call[kIdleCauses];  // by the API call's name
  uint64_t queued_ns = 0;  // of synchronization: work was launched, but waited for something else
  uint64_t in_page_faults_ns = 0;  // its cause is kCopy
  uint64_t untraced_ns = 0;        // no launching call was recorded
  // When the launching threads were in calls of that kind or, for host work, outside any.
  ThreadIntervals on_host[kIdleCauses];
  Interval longest[kIdleCauses];  // in a typical step, if there is one
  // By the label of the work that ends a gap.
  std::vector<uint64_t> before_label[kIdleCauses];
  // By the label of the copy to the host that a synchronization waited for.
  std::vector<uint64_t> after_reading;
  // While the thread was in a data loader.
  uint64_t loading_ns[kIdleCauses] = {};
  ThreadIntervals loading;
};

// In the lanes' steady state.
IdleGaps explain_idle_gaps(const Activity& activity, const Labels& labels,
                           std::span<const WorkLane* const> lanes);
// In all that was recorded of them. The gaps that `steady` has whole are not explained again.
std::vector<DeviceIdle> explain_whole_run(const Activity& activity, const Labels& labels,
                                          std::span<const WorkLane* const> lanes,
                                          const IdleGaps& steady);

}  // namespace waveprof::analysis
