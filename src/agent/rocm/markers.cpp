// ROCTx calls that went to AMD's library. The agent, being preloaded, takes most calls itself;
// these come from a library that was opened by name, or from a process that was attached to.

#include <mutex>
#include <unordered_map>

#include "agent/ranges.h"
#include "agent/rocm/contexts.h"

namespace waveprof::rocm {
namespace {

// From the id that the program holds to the agent's.
struct OpenRanges {
  std::mutex mutex;
  std::unordered_map<uint64_t, uint64_t> ids;
};

const sdk::MarkerData& arguments_of(const sdk::CallbackRecord& record) {
  return *static_cast<const sdk::MarkerData*>(record.payload);
}

void on_marker(sdk::CallbackRecord record, uint64_t* /*call_data*/, void* data) {
  const sdk::MarkerData& call = arguments_of(record);
  OpenRanges& open = *static_cast<OpenRanges*>(data);
  // A range opens as its call returns, and closes as the closing call begins.
  if (record.phase == sdk::Phase::kExit) {
    if (record.operation == sdk::kMark) waveprof_mark(call.text);
    if (record.operation == sdk::kRangePush) waveprof_range_push(call.text);
    if (record.operation == sdk::kRangeStart) {
      const std::lock_guard lock(open.mutex);
      open.ids[call.retval] = waveprof_range_start(call.text);
    }
  } else if (record.operation == sdk::kRangePop) {
    waveprof_range_pop();
  } else if (record.operation == sdk::kRangeStop) {
    const std::lock_guard lock(open.mutex);
    if (const auto range = open.ids.extract(call.range)) waveprof_range_stop(range.mapped());
  }
}

void on_control(sdk::CallbackRecord record, uint64_t* /*call_data*/, void* /*data*/) {
  const bool entering = record.phase == sdk::Phase::kEnter;
  if (record.operation == sdk::kPause && entering) agent::pause_collection();
  if (record.operation == sdk::kResume && !entering) agent::resume_collection();
}

void on_name(sdk::CallbackRecord record, uint64_t* /*call_data*/, void* /*data*/) {
  if (record.phase != sdk::Phase::kExit) return;
  const sdk::MarkerData& call = arguments_of(record);
  if (record.operation == sdk::kNameThread) {
    waveprof_name_thread(static_cast<uint32_t>(record.thread_id), call.text);
  } else if (record.operation == sdk::kNameDevice) {
    waveprof_name_device(static_cast<uint32_t>(call.subject), call.text);
  } else if (record.operation == sdk::kNameStream) {
    waveprof_name_hip_stream(reinterpret_cast<const void*>(call.subject), call.text);
  }
}

}  // namespace

void set_up_markers() {
  const sdk::Handle context = create_context(Runs::kWhileRecording);
  trace(context, sdk::Kind::kMarker, on_marker, {}, new OpenRanges);
  trace(context, sdk::Kind::kMarkerControl, on_control);
  trace(context, sdk::Kind::kMarkerName, on_name);
}

}  // namespace waveprof::rocm
