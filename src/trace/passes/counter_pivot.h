// Turns the model's rows of counter values into a column for each counter.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "base/spill_vector.h"
#include "trace/passes/runs.h"

namespace waveprof::trace {

// Read a source into this, and then take its passes.
class CounterPivot : public Sink {
 public:
  // A counter's instances are added up, unless it is one of `by_channel`: X then gives X[0], X[1]
  // and so on.
  explicit CounterPivot(const Catalog& catalog, std::set<std::string> by_channel = {})
      : catalog_(catalog), by_channel_(std::move(by_channel)) {}

  bool wants(Table table) const override;
  void on_kernels(std::span<const Kernel> rows) override;
  void on_counter_values(std::span<const CounterValue> rows) override;

  // What Dispatch::origin refers to.
  std::span<const Kernel> kernels() const { return kernels_; }
  bool has_counters() const { return !devices_.empty(); }
  // A filter may have kept the counters to some of the kernels that were traced.
  bool is_counted(const Kernel& kernel) const;

  // A table for each run that has any of the kernels that `keeps` accepts.
  using KernelTest = std::function<bool(const Kernel&)>;
  std::vector<Pass> passes(const KernelTest& keeps) const;
  // The same for a source that is known to be one run.
  Pass one_pass(const KernelTest& keeps, std::string name) const;

 private:
  // Values come in any order, so each dispatch gets a slot when it is first seen.
  struct DeviceCounters {
    std::unordered_map<uint64_t, uint32_t> slots;  // by dispatch
    std::map<std::string, formats::Column> columns;
  };
  struct KnownCounter {
    bool is_by_channel = false;
    std::unordered_map<uint64_t, formats::Column*> columns;  // by instance, or all under 0
  };

  formats::Column& column_of(const CounterValue& value, DeviceCounters& device);
  Pass tabulate(std::vector<uint32_t> chosen, const KernelTest& keeps, std::string name) const;

  const Catalog& catalog_;
  std::set<std::string> by_channel_;
  SpillVector<Kernel> kernels_;
  std::map<DeviceId, DeviceCounters> devices_;
  std::vector<KnownCounter> counters_;  // by CounterId
};

// Gives a pass what the long layout of a workload would have made of it, so that a capture and the
// results file that was written from it are analysed alike.
void treat_as_long(Pass& pass);

}  // namespace waveprof::trace
