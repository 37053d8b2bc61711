// What to run and what to collect. Flags, and AMD's settings, only fill in a Plan. The launcher
// alone turns it into variables, libraries and watchers, anew for each run of the program.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/periods.h"
#include "launch/gpu/kernel_request.h"
#include "launch/python/tracing.h"
#include "launch/runtimes.h"
#include "launch/sampling.h"
#include "launch/series/series_plan.h"
#include "launch/variables.h"
#include "launch/watcher.h"

namespace waveprof::launch {

class Attachment;

// Ranges, and the GPU's work and calls.
struct Tracing {
  // What only ROCm has. Left open, scratch memory follows `allocations`, HSA follows `driver_api`,
  // RCCL follows `runtime_api`, and the others are off.
  struct Rocm {
    std::optional<bool> scratch;
    std::optional<bool> hip_compiler;
    std::optional<bool> hsa_core;
    std::optional<bool> hsa_amd;
    std::optional<bool> hsa_image;
    std::optional<bool> hsa_finalizer;
    std::optional<bool> rccl;
    std::optional<bool> rocdecode;
    std::optional<bool> rocjpeg;
  };

  static Tracing none() { return {false, false, false, false, false, false}; }
  bool any() const;

  bool ranges = true;
  bool kernels = true;
  bool copies = true;
  bool allocations = true;
  bool runtime_api = true;       // CUDA runtime or HIP
  bool driver_api = false;       // CUDA driver or HSA
  bool operators = false;        // PyTorch's and BLAS's, once a GPU is in use
  bool every_operator = false;   // also PyTorch's views, and also without a GPU
  bool tensor_memory = true;     // with `operators`: each block of PyTorch's GPU allocator
  bool page_migrations = false;  // AMD's, which `copies` brings too
  Rocm rocm;
};

// The GPUs' hardware counters over time.
struct GpuSampling {
  bool is_on = false;
  bool was_asked_for = false;  // then the program waits for it, and a failure is a warning
  uint64_t interval_ns = 0;    // 0 for bursts
};

// A recording that stays on for days, and traces only now and then.
struct Monitoring {
  uint32_t steps = 5;       // that are traced each time
  uint64_t every = 0;       // steps from one time to the next; 0 for as many as keep the cost low
  uint64_t most_bytes = 0;  // of the stretches that are kept
};

// The function probes of `instrument`.
struct Probes {
  std::string socket;  // where a launched program asks for them
  bool in_libraries = false;
  std::vector<std::string> init_functions;
  std::vector<std::string> fini_functions;
};

// A process that is already running.
struct AttachTarget {
  uint32_t pid = 0;
  double seconds = 0;  // 0: until Enter or Ctrl-C, or the process ends
  bool with_children = false;
  std::vector<std::shared_ptr<Attachment>> attachments;
};

struct Plan {
  std::vector<std::string> command;
  std::optional<AttachTarget> attach;  // record this process instead of starting the command

  std::string folder;
  std::string staging;  // record under this node-local folder, and move the parts over at the end
  bool overwrite = false;  // replace a capture that another run left in `folder`
  bool append = false;     // add to it, as the later passes of one collection do
  uint32_t pass = 0;

  // What to collect.
  Tracing tracing;
  KernelRequest in_kernels;
  GpuSampling gpu_sampling;
  StackSampling sampling;
  Runtimes runtimes;
  SeriesPlan series;
  double stall_seconds = 0;  // note where threads stand after so long without progress; 0 for never
  std::optional<PythonTracing> python;
  std::optional<Probes> probes;
  std::string causal_board;  // the file that steers causal experiments

  // When to collect.
  bool selected_regions = false;
  bool count_region_references = false;
  std::vector<Period> periods;
  // The capture is finished after so long, while the program goes on. 0 for no limit.
  uint64_t duration_ns = 0;
  std::optional<Monitoring> monitoring;
  uint64_t ring_bytes = 0;  // keep only about this much of each process's newest records

  // What the program gets on behalf of the user, or of another vendor's tool.
  Variables environment;
  std::vector<std::string> preload;
  bool by_other_tool = false;  // that tool collects alone: there is no agent and no capture

  // Watchers whose owner reads them afterwards. They serve one run only.
  Watchers watchers;
};

}  // namespace waveprof::launch
