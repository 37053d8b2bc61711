// Looks inside chosen kernels, with counters or PC samples.
//
// Both measure a whole context, so one launch goes through at a time: a lock is held from the
// launch call's entry to its exit, and a Meter is only ever called under it.
#pragma once

#include <cupti_callbacks.h>

#include <string>
#include <string_view>
#include <vector>

#include "agent/cuda/launch_calls.h"

namespace waveprof::cuda {

struct Launch {
  CUcontext context = nullptr;
  uint32_t device = 0;
  uint32_t correlation = 0;
  bool is_graph = false;
  size_t counter_set = 0;
  model::Kernel kernel{};  // without its times and its dispatch number; empty for a graph
};

// A Failure from any method ends the measuring, with a warning.
class Meter {
 public:
  virtual ~Meter() = default;

  // Around the launch call of a chosen kernel.
  virtual void begin(const Launch& launch) = 0;
  virtual void end(const Launch& launch, bool launched) = 0;
  // Work follows that must not be measured.
  virtual void stand_aside() {}
  // The context is about to be destroyed; null stands for all, as the process ends.
  virtual void release(CUcontext context) = 0;
  // Unlike the others, on any thread and without the lock: the driver holds its own. No Failure.
  virtual void module_loaded(std::string_view /*cubin*/) {}
};

Meter* make_counter_meter(const std::vector<std::vector<std::string>>& sets);
Meter* make_pc_sampling_meter();

// Reads the settings. The rest is for when measures_kernels().
void start_measuring();
bool measures_kernels();

void before_launch(LaunchKind kind, const CUpti_CallbackData& call);
void after_launch(LaunchKind kind, const CUpti_CallbackData& call);
void on_module_loaded(std::string_view cubin);
void stop_measuring(CUcontext context);

// Makes a context current for a while.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();
};

}  // namespace waveprof::cuda
