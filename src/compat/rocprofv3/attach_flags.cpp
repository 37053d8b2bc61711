// Recording a process that is already running.
#include "base/error.h"
#include "command/flag_group.h"
#include "launch/amd/attach.h"
#include "launch/nvidia/attach.h"

namespace waveprof::compat {
namespace {

class AttachFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& /*amd_name*/) override {
    options.group("Attaching");
    options.value("-p,--attach,--pid", pid_, "Record this running process, and leave it running")
        .label("PID");
    options
        .value("--attach-duration-msec", milliseconds_,
               "Detach after this long, not on Enter or Ctrl-C")
        .label("MS");
    options.toggle("--attach-children", with_children_, "Its descendants too (default on)");
    options.toggle("--attach-sync-output", sync_output_,
                   "No meaning here: the output is always complete on return");
  }

  void prepare(launch::Plan& plan) override {
    if (pid_ && !plan.command.empty())
      fail_usage("--pid records a running process, so it takes no command");
    if (!pid_ && milliseconds_ > 0) fail_usage("--attach-duration-msec needs --pid");
    if (!pid_) return;
    if (milliseconds_ > 0 && plan.duration_ns > 0) {
      fail_usage("--duration and --attach-duration-msec say the same; give one");
    }
    plan.attach = {*pid_,
                   milliseconds_ / 1e3 + static_cast<double>(plan.duration_ns) / 1e9,
                   with_children_,
                   {launch::make_amd_attachment(), launch::make_cuda_attachment()}};
  }

 private:
  std::optional<uint32_t> pid_;
  uint32_t milliseconds_ = 0;
  bool with_children_ = true;
  bool sync_output_ = true;
};

const FlagGroupRegistration<AttachFlags> kRegistration(900);

}  // namespace
}  // namespace waveprof::compat
