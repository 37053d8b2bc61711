#pragma once

#include <vector>

#include "analysis/summary/summary.h"
#include "model/by_id.h"

namespace waveprof::analysis {

// What each process did. Events name a thread or a device, so their work is kept under that, and
// their processes are looked up once, at the end.
class ProcessWork {
 public:
  Work& of(model::ThreadId thread) { return at_id(of_thread_, thread); }
  Work& of(model::DeviceId device, model::ThreadId launcher) {
    return is_set(device) ? at_id(of_device_, device) : of(launcher);
  }
  Work& of(model::ProcessId process) { return at_id(of_process_, process); }

  std::vector<ProcessUse> by_process(const model::Catalog& catalog) const;
  // With the work whose process is not known.
  Work of_all() const;

 private:
  std::vector<Work> of_thread_;
  std::vector<Work> of_device_;
  std::vector<Work> of_process_;
};

}  // namespace waveprof::analysis
