#include "agent/operators/observer_switch.h"

#include <cstdlib>
#include <mutex>

#include "agent/agent.h"
#include "agent/beats.h"
#include "agent/guards.h"
#include "agent/operators/look_up.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

class ObserverSwitch final : public Listener {
 public:
  bool prepare(void* library, Observers observers) {
    observers_ = observers;
    return look_up(library, "_ZN2at15disableCallbackEm", disable_) &&
           look_up(library, "_ZN2at16reenableCallbackEm", enable_);
  }

  void started() override {
    follow_other_processes();
    collecting_changed(collecting());
  }

  void forked() override { mutex_.reset_after_fork(); }

  void collecting_changed(bool collecting) override {
    const std::lock_guard lock(mutex_);
    if (is_torch_gone_) return;
    const bool is_wanted = number_setting(variable::kOperators, 0) != 0;
    const auto set = [this](uint64_t handle, bool on) { (on ? enable_ : disable_)(handle); };
    set(observers_.of_operators, is_wanted && collecting);
    set(observers_.of_backward_nodes, is_wanted && collecting);
    set(observers_.of_blocks, is_wanted && (collecting || is_monitored()));
  }

  void before_torch_goes() {
    const std::lock_guard lock(mutex_);
    is_torch_gone_ = true;
  }

 private:
  Mutex mutex_;
  bool is_torch_gone_ = false;
  Observers observers_{};
  void (*disable_)(uint64_t) = nullptr;
  void (*enable_)(uint64_t) = nullptr;
};

constinit ObserverSwitch observer_switch;

}  // namespace

void observe_only_while_collecting(void* library, Observers observers) {
  if (!observer_switch.prepare(library, observers)) {
    return note("this version of PyTorch is not known, so its operators stay slower afterwards");
  }
  std::atexit([] { observer_switch.before_torch_goes(); });
  add_listener(observer_switch);
}

}  // namespace waveprof::agent
