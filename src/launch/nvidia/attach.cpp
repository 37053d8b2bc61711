#include "launch/nvidia/attach.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "capture/clock.h"
#include "launch/attach/remote_caller.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {
namespace {

constexpr std::string_view kCollector = "libwaveprof-cuda.so";

// A child that was forked from such a process has the driver's library too, but not its threads,
// and may not call it.
bool runs_cuda(uint32_t pid) {
  const auto is_drivers = [](Task task) { return task_file(task, "comm").starts_with("cuda"); };
  return task_file({pid, pid}, "maps").find("/libcuda.so") != std::string::npos &&
         std::ranges::any_of(tasks_of(pid), is_drivers);
}

class CudaAttachment final : public Attachment {
 public:
  bool needs_agent(uint32_t pid) const override {
    return runs_cuda(pid) && exists(collector_library("cuda"));
  }

  void libraries_loaded(uint32_t pid) override {
    if (needs_agent(pid)) RemoteCaller(pid).load_library(collector_library("cuda"));
  }

  void attached(uint32_t pid) override {
    if (const uint64_t start = find_export(pid, kCollector, "waveprof_cuda_attach")) {
      if (runs_cuda(pid)) RemoteCaller(pid).call(start);
    } else if (runs_cuda(pid)) {
      warn("GPU work is not recorded: waveprof was built without the CUDA headers");
    }
  }

  // The collector leaves once collection is off. A thread that we borrowed meanwhile might be in
  // the driver, and keep it from that.
  void detaching(uint32_t pid) override {
    constexpr uint64_t kPatienceNs = 3'000'000'000;
    const uint64_t flag = find_export(pid, kCollector, "waveprof_cuda_is_visiting");
    if (flag == 0) return;
    const ProcessMemory memory(pid);
    const model::Time limit = capture::nanoseconds() + kPatienceNs;
    while (memory.read(flag, 1) == "\1") {
      if (capture::nanoseconds() > limit) {
        return warn(
            "process {} has GPU work that does not end, so it stays slowed by tracing until it "
            "does",
            pid);
      }
      usleep(1000);
    }
  }
};

}  // namespace

std::shared_ptr<Attachment> make_cuda_attachment() {
  return std::make_shared<CudaAttachment>();
}

}  // namespace waveprof::launch
