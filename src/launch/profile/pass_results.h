// What one pass collected, whichever tool did it, and its file in the workload.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "launch/profile/dispatch_numbers.h"
#include "launch/profile/request.h"
#include "model/sink.h"

namespace waveprof::launch {

class PassResults : public model::Sink {
 public:
  explicit PassResults(const Pass& pass);

  // Read each source into this.
  model::Catalog catalog;

  size_t kernels() const { return kernels_.size(); }
  size_t measured_kernels() const { return values_.size(); }
  uint64_t samples() const { return samples_; }

  // Writes a row for each dispatch and counter. The file appears whole or not at all.
  void write_counters(const std::string& path, DispatchNumbers& numbers, bool with_operators);

  bool wants(model::Table table) const override;
  void on_kernels(std::span<const model::Kernel> rows) override;
  void on_counter_values(std::span<const model::CounterValue> rows) override;
  void on_pc_samples(std::span<const model::PcSample> rows) override;

 private:
  size_t column_of(const model::CounterValue& value);

  std::set<std::string, std::less<>> kept_by_channel_;
  std::map<std::string, size_t> columns_;
  std::unordered_map<uint64_t, size_t> known_columns_;  // by counter and instance

  std::vector<model::Kernel> kernels_;
  // By device and dispatch, then by column; NaN where nothing was counted.
  std::map<std::pair<model::DeviceId, uint64_t>, std::vector<double>> values_;
  uint64_t samples_ = 0;
};

}  // namespace waveprof::launch
