// What the findings need of a trace, kept in as few bytes as will do: explaining an idle gap joins
// GPU work with what its launching thread did, and these arrive in no particular order.
#pragma once

#include <map>
#include <vector>

#include "base/spill_vector.h"
#include "model/sink.h"

namespace waveprof::analysis {

enum class WorkKind : uint8_t {
  kKernel,
  kTinyKernel,  // short, launched on its own, and in a run of such
  kGraphKernel,
  kCopy,
  kTinyCopy,
  kPageableCopy,
};
inline constexpr size_t kWorkKinds = 6;
inline constexpr uint64_t kTinyKernelNs = 10'000;
inline constexpr uint64_t kTinyCopyBytes = 16 << 10;

struct GpuWork {
  model::Time start;
  model::Time end;
  uint32_t correlation;  // its low bits
  model::ThreadId thread;
  model::StringId name;
  WorkKind kind;
};

struct HostSpan {
  model::Time start;
  model::Time end;
  uint32_t correlation;
  model::StringId name;
};

struct HostSample {
  model::Time time;
  model::StackId stack;
  uint32_t nanoseconds;
};

// Each in order of time, after Activity::sort().
struct ThreadActivity {
  SpillVector<HostSpan> gpu_calls;
  SpillVector<HostSpan> named_spans;  // other spans that are long enough to explain a gap
  SpillVector<HostSample> samples;
  uint64_t lock_wait_ns = 0;
};

struct Tally {
  uint64_t count = 0;
  uint64_t nanoseconds = 0;
  uint64_t bytes = 0;
};

// A kernel's launches, as far as a trace shows their problems.
struct KernelShape {
  uint64_t total_ns = 0;
  uint64_t small_grid_ns = 0;
  double unused_ns = 0;     // weighted by the share of compute units that had no workgroup
  uint64_t workgroups = 0;  // of the last launch with a small grid
  uint32_t compute_units = 0;
  uint64_t spilling_ns = 0;
  uint32_t private_bytes = 0;
};

class Activity : public model::Sink {
 public:
  explicit Activity(const model::Catalog& catalog) : catalog(catalog) {}

  const model::Catalog& catalog;
  std::vector<SpillVector<GpuWork>> of_device;
  // Collecting counters or PC samples stops a GPU around each kernel, so its gaps mean nothing.
  std::vector<uint8_t> is_disturbed;  // by device
  std::vector<ThreadActivity> of_thread;
  std::vector<KernelShape> of_kernel_name;
  Tally copies[kWorkKinds];
  std::map<std::pair<model::StringId, uint64_t>, Tally> lock_waits;  // by call and address

  bool wants(model::Table table) const override;
  void on_spans(std::span<const model::Span> spans) override;
  void on_kernels(std::span<const model::Kernel> kernels) override;
  void on_copies(std::span<const model::Copy> rows) override;
  void on_samples(std::span<const model::Sample> samples) override;
  void on_counter_values(std::span<const model::CounterValue> values) override;
  void on_pc_samples(std::span<const model::PcSample> samples) override;

  // Call it once, after reading.
  void sort();

 private:
  void add_shape(const model::Kernel& kernel);
};

}  // namespace waveprof::analysis
