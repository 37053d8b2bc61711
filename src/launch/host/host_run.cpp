#include "launch/host/host_run.h"

#include "launch/gpu_sampling/sampler_watcher.h"
#include "launch/host/sampler_thread.h"
#include "launch/host/tasks.h"
#include "launch/host/wall_sampler.h"
#include "launch/stacks/stall_watcher.h"

namespace waveprof::launch {

HostRun::HostRun(const Plan& plan, const CaptureFolder& folder, model::Time launched,
                 Variables& variables)
    : plan(plan),
      folder(folder),
      sampling(plan.sampling),
      launched(launched),
      reports(plan, launched, variables) {
  if (!plan.causal_board.empty()) sampling.cpu_hz = 0;  // the experiments sample for themselves
}

void HostRun::add_watchers(Watchers& watchers) {
  watchers.push_back(make_sampler_thread(*this));
  if (sampling.wall_hz != 0) watchers.push_back(make_wall_sampler(*this));
  if (plan.stall_seconds > 0) watchers.push_back(stalls = std::make_shared<StallWatcher>(*this));
  if (auto of_gpus = make_gpu_sampler_watcher(*this)) watchers.push_back(std::move(of_gpus));
}

// As process 0 it is read first, so that the names which the program gave its threads win.
capture::SampleWriter::Place HostRun::samples_part(uint32_t number) const {
  return {folder.part_stem("0", number), folder.launch_id(), plan.pass, plan.ring_bytes};
}

std::vector<uint32_t> HostRun::first_processes(uint32_t pid) const {
  std::vector<uint32_t> pids;
  if (plan.attach && plan.attach->with_children) pids = descendants_of(pid);
  pids.insert(pids.begin(), pid);
  return pids;
}

}  // namespace waveprof::launch
