#include "launch/stacks/register_probe.h"

namespace waveprof::launch {

RegisterProbe::RegisterProbe(Task task, bool may_stop) {
  constexpr uint64_t kDelayNs = 50'000;
  rings_ = std::make_unique<PerfRings>(
      PerfRings::Event{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, kDelayNs});
  if (rings_->sample_once(task.tid) == 0) return;
  rings_.reset();
  if (may_stop) stop_ = BriefStop::request(task);
}

void RegisterProbe::proceed(const Visit& visit) {
  if (stop_ && stop_->proceed([&](const binary::Registers& found) { visit(found, {}); })) {
    stop_.reset();
  }
  if (rings_ == nullptr) return;
  std::vector<PerfRecord> records;
  rings_->drain(records);
  for (const PerfRecord& record : records) {
    const auto* sample = std::get_if<std::unique_ptr<PerfRecord::Sample>>(&record.what);
    if (sample == nullptr) continue;
    if ((*sample)->registers.pc() != 0) visit((*sample)->registers, (*sample)->stack_top);
    rings_.reset();
    return;
  }
}

}  // namespace waveprof::launch
