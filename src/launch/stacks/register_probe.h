// Gets the registers of a thread that is running. A single perf sample does that without stopping
// it, so whatever becomes of us cannot reach it. Without perf events it is stopped briefly.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "launch/host/brief_stop.h"
#include "launch/host/perf_rings.h"

namespace waveprof::launch {

class RegisterProbe {
 public:
  using Visit = std::function<void(const binary::Registers&, std::string_view stack_top)>;

  RegisterProbe(Task task, bool may_stop);

  // False if the thread cannot be reached in either way, or has been visited and let go.
  bool is_pending() const { return rings_ != nullptr || stop_.has_value(); }
  // A stop cannot be taken back, so proceed() must be called until it is over.
  bool stops_thread() const { return stop_.has_value(); }
  // Calls `visit` once the registers are there. It does not wait.
  void proceed(const Visit& visit);
  void hurry() const {
    if (stop_) stop_->hurry();
  }

 private:
  std::unique_ptr<PerfRings> rings_;
  std::optional<BriefStop> stop_;
};

}  // namespace waveprof::launch
