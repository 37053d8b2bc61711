#include "trace/passes/counter_pivot.h"

#include <fmt/core.h>

#include <cmath>

namespace waveprof::trace {

bool CounterPivot::wants(Table table) const {
  return table == Table::kKernels || table == Table::kCounterValues;
}

void CounterPivot::on_kernels(std::span<const Kernel> rows) {
  kernels_.append(rows.data(), rows.size());
}

formats::Column& CounterPivot::column_of(const CounterValue& value, DeviceCounters& device) {
  if (counters_.size() <= index_of(value.counter)) counters_.resize(index_of(value.counter) + 1);
  KnownCounter& counter = counters_[index_of(value.counter)];
  const std::string_view name = catalog_[catalog_[value.counter].name];
  if (counter.columns.empty()) counter.is_by_channel = by_channel_.contains(std::string(name));
  formats::Column*& column = counter.columns[counter.is_by_channel ? value.instance : 0];
  if (column == nullptr) {
    column = &device.columns[counter.is_by_channel ? fmt::format("{}[{}]", name, value.instance)
                                                   : std::string(name)];
  }
  return *column;
}

void CounterPivot::on_counter_values(std::span<const CounterValue> rows) {
  const CounterValue* before = nullptr;
  DeviceCounters* device = nullptr;
  size_t slot = 0;
  for (const CounterValue& row : rows) {
    if (before == nullptr || row.device != before->device || row.dispatch != before->dispatch) {
      device = &devices_[row.device];
      slot = device->slots.try_emplace(row.dispatch, device->slots.size()).first->second;
      before = &row;
    }
    formats::Column& column = column_of(row, *device);
    while (column.size() <= slot) column.push_back(kNoValue);
    column[slot] = std::isnan(column[slot]) ? row.value : column[slot] + row.value;
  }
}

bool CounterPivot::is_counted(const Kernel& kernel) const {
  const auto device = devices_.find(kernel.device);
  return device != devices_.end() && device->second.slots.contains(kernel.dispatch);
}

Pass CounterPivot::tabulate(std::vector<uint32_t> chosen, const KernelTest& keeps,
                            std::string name) const {
  std::erase_if(chosen, [&](uint32_t origin) { return !keeps(kernels_[origin]); });
  Pass pass = list_dispatches(catalog_, kernels_, chosen, std::move(name));
  std::map<DeviceId, std::vector<std::pair<uint32_t, uint32_t>>> rows_and_slots;
  for (uint32_t row = 0; row < chosen.size(); ++row) {
    const Kernel& kernel = kernels_[chosen[row]];
    if (!is_counted(kernel)) continue;
    const uint32_t slot = devices_.at(kernel.device).slots.at(kernel.dispatch);
    rows_and_slots[kernel.device].emplace_back(row, slot);
  }
  for (const auto& [device, places] : rows_and_slots) {
    for (const auto& [counter, values] : devices_.at(device).columns) {
      formats::Column& column = pass.dispatches.columns[counter];
      column.resize(chosen.size(), kNoValue);
      for (const auto& [row, slot] : places) {
        if (slot < values.size()) column[row] = values[slot];
      }
    }
  }
  return pass;
}

std::vector<Pass> CounterPivot::passes(const KernelTest& keeps) const {
  std::vector<bool> has_values;
  has_values.reserve(counters_.size());
  for (const KnownCounter& counter : counters_) has_values.push_back(!counter.columns.empty());
  const std::vector<Run> runs = find_runs(catalog_, has_values);
  std::vector<std::vector<uint32_t>> lists = kernels_of_runs(catalog_, kernels_, runs);
  std::vector<Pass> passes;
  for (size_t i = 0; i < runs.size(); ++i) {
    Pass pass = tabulate(std::move(lists[i]), keeps, runs[i].name);
    if (!pass.dispatches.rows.empty()) passes.push_back(std::move(pass));
  }
  return passes;
}

Pass CounterPivot::one_pass(const KernelTest& keeps, std::string name) const {
  Run all;
  for (const Process& process : catalog_.table<Process>())
    all.processes.push_back(catalog_.id_of(process));
  return tabulate(kernels_of_runs(catalog_, kernels_, {&all, 1})[0], keeps, std::move(name));
}

void treat_as_long(Pass& pass) {
  pass.is_long = true;
  const size_t count = pass.dispatches.rows.size();
  std::vector<uint32_t> values_of_row(count);
  pass.counter_sets.assign(count, 0);
  for (auto& [name, column] : pass.dispatches.columns) {
    if (is_dispatch_column(name)) continue;
    const uint64_t hash = std::hash<std::string_view>()(name);
    for (size_t row = 0; row < count; ++row) {
      if (std::isnan(column[row])) continue;
      ++values_of_row[row];
      pass.counter_sets[row] += hash;
    }
  }
  for (Timing& timing : pass.timings) timing.weight = std::max(values_of_row[timing.row], 1U);
}

}  // namespace waveprof::trace
