#include "formats/workload/trace_passes.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "formats/input.h"

namespace waveprof::formats {
namespace {

using model::Catalog;
using model::CounterId;
using model::DeviceId;
using model::Kernel;

// The driver's names for a device's attributes, and those of sysinfo.csv.
constexpr std::pair<std::string_view, const char*> kDeviceAttributes[] = {
    {"device_id", "gpu_chip_id"},
    {"num_xcc", "num_xcd"},
    {"num_shader_banks", "se_per_gpu"},
    {"simd_per_cu", "simd_per_cu"},
};

// Counter values come in any order, so each dispatch gets a slot when it is first seen.
class Collector : public model::Sink {
 public:
  bool wants(model::Table table) const override {
    using model::Table;
    return table == Table::kKernels || table == Table::kCounterValues ||
           table == Table::kPcSamples || table == Table::kAttributes;
  }

  void on_kernels(std::span<const Kernel> rows) override {
    kernels.insert(kernels.end(), rows.begin(), rows.end());
  }

  void on_counter_values(std::span<const model::CounterValue> rows) override {
    for (const model::CounterValue& row : rows) {
      DeviceCounters& device = devices[row.device];
      const size_t slot = device.slots.try_emplace(row.dispatch, device.slots.size()).first->second;
      Column& column = device.columns[row.counter];
      while (column.size() <= slot) column.push_back(kNoValue);
      column[slot] = std::isnan(column[slot]) ? row.value : column[slot] + row.value;
    }
  }

  void on_pc_samples(std::span<const model::PcSample> rows) override {
    has_samples |= !rows.empty();
  }

  struct DeviceCounters {
    std::unordered_map<uint64_t, size_t> slots;  // by dispatch
    std::unordered_map<CounterId, Column> columns;
  };
  std::map<DeviceId, DeviceCounters> devices;
  std::vector<Kernel> kernels;
  bool has_samples = false;
};

void describe_gpu(const Catalog& catalog, DeviceId id, SystemInfo& system) {
  const model::Device& device = catalog[id];
  if (!is_set(device.architecture)) return;
  system.set("gpu_model", std::string(catalog[device.name]));
  system.set("gpu_arch", std::string(catalog[device.architecture]));
  const std::pair<const char*, uint32_t> numbers[] = {
      {"cu_per_gpu", device.compute_units},
      {"wave_size", device.wave_size},
      {"max_waves_per_cu", device.max_waves_per_unit},
      {"max_sclk", device.clock_mhz}};
  for (const auto& [name, number] : numbers) {
    if (number != 0) system.set(name, std::to_string(number));
  }
  for (const model::Attribute& attribute : catalog.all<model::Attribute>()) {
    for (const auto& [stored_name, name] : kDeviceAttributes) {
      if (attribute.device != id || catalog[attribute.name] != stored_name) continue;
      system.set(name, std::string(catalog[attribute.value]));
    }
  }
}

std::string operator_path(const Catalog& catalog, model::ScopeId scope) {
  std::string path;
  for (; is_set(scope); scope = catalog[scope].parent) {
    if (catalog[scope].domain != model::Domain::kOperator) continue;
    path.insert(0, fmt::format("{}{}", catalog[catalog[scope].name], path.empty() ? "" : "/"));
  }
  return path;
}

std::array<double, kLaunchColumns.size()> launch_of(const Catalog& catalog, const Kernel& kernel) {
  const auto volume = [](double x, double y, double z) {
    return x == 0 ? kNoValue : x * std::max(y, 1.0) * std::max(z, 1.0);
  };
  const model::Symbol& symbol = catalog[kernel.symbol];
  const auto registers = [&](double count) {
    return symbol.vector_registers == 0 ? kNoValue : count;
  };
  return {volume(kernel.grid_x, kernel.grid_y, kernel.grid_z),
          volume(kernel.workgroup.x, kernel.workgroup.y, kernel.workgroup.z),
          static_cast<double>(kernel.shared_bytes),
          static_cast<double>(kernel.private_bytes),
          registers(symbol.vector_registers),
          registers(symbol.accumulation_registers),
          registers(symbol.scalar_registers)};
}

class PassMaker {
 public:
  PassMaker(const Catalog& catalog, const Collector& collected)
      : catalog_(catalog), collected_(collected) {}

  // `kernels` are those of one pass.
  Pass make(std::string name, const std::vector<const Kernel*>& kernels) const {
    Pass pass{.name = std::move(name)};
    Dispatches& table = pass.dispatches;
    NameIndex kernel_names(table.kernel_names);
    NameIndex operators(table.operator_paths);
    std::map<DeviceId, std::vector<uint32_t>> rows_by_device;
    for (const std::string_view column : kLaunchColumns) table.columns[std::string(column)];
    for (const Kernel* kernel : kernels) {
      const auto row = static_cast<uint32_t>(table.rows.size());
      rows_by_device[kernel->device].push_back(row);
      table.rows.push_back({kernel->dispatch, catalog_[kernel->device].index,
                            static_cast<uint64_t>(kernel->start),
                            kernel_names(catalog_[kernel->name]),
                            operators(operator_path(catalog_, kernel->caller))});
      if (kernel->end != 0) {
        pass.timings.push_back(
            {row, 1, static_cast<double>(static_cast<int64_t>(kernel->end - kernel->start))});
      }
      const auto launch = launch_of(catalog_, *kernel);
      for (size_t i = 0; i < launch.size(); ++i) {
        table.columns.find(kLaunchColumns[i])->second.push_back(launch[i]);
      }
    }
    for (const auto& [device, rows] : rows_by_device) add_counters(device, rows, table);
    return pass;
  }

 private:
  void add_counters(DeviceId device, const std::vector<uint32_t>& rows, Dispatches& table) const {
    const auto found = collected_.devices.find(device);
    if (found == collected_.devices.end()) return;
    std::vector<size_t> slots;
    slots.reserve(rows.size());
    for (const uint32_t row : rows) slots.push_back(found->second.slots.at(table.rows[row].id));
    for (const auto& [counter, values] : found->second.columns) {
      Column& column = table.columns[std::string(catalog_[catalog_[counter].name])];
      column.resize(table.rows.size(), kNoValue);
      for (size_t i = 0; i < rows.size(); ++i) {
        if (slots[i] < values.size()) column[rows[i]] = values[slots[i]];
      }
    }
  }

  const Catalog& catalog_;
  const Collector& collected_;
};

// Runs are told apart by their pass's number and, where that is not stored, by their counters.
std::vector<Pass> split_into_passes(const Catalog& catalog, const Collector& collected) {
  using Key = std::pair<uint32_t, std::set<std::string_view>>;
  std::map<Key, std::vector<const Kernel*>> runs;
  std::map<DeviceId, std::vector<const Kernel*>*> run_of_device;
  for (const Kernel& kernel : collected.kernels) {
    auto*& run = run_of_device[kernel.device];
    if (run == nullptr) {
      Key key(catalog[catalog[kernel.device].process].pass, {});
      if (const auto found = collected.devices.find(kernel.device);
          found != collected.devices.end()) {
        for (const auto& [counter, values] : found->second.columns) {
          key.second.insert(catalog[catalog[counter].name]);
        }
      }
      run = &runs[key];
    }
    run->push_back(&kernel);
  }
  std::vector<Pass> passes;
  for (const auto& [key, kernels] : runs) {
    const std::string name = key.first != 0 || key.second.empty()
                                 ? fmt::format("pass {}", key.first)
                                 : fmt::format("the run that counted {}", *key.second.begin());
    passes.push_back(PassMaker(catalog, collected).make(name, kernels));
  }
  return passes;
}

}  // namespace

std::vector<Pass> read_trace_passes(const std::vector<std::string>& paths, Workload& workload) {
  Catalog catalog;
  Collector collected;
  Inputs(paths).read(catalog, collected);
  workload.has_counters = !collected.devices.empty();
  for (const auto& [device, counters] : collected.devices) {
    for (const auto& [counter, values] : counters.columns) {
      workload.trace_counters.emplace(catalog[catalog[counter].name]);
    }
  }
  if (collected.has_samples) workload.sample_paths = paths;
  if (!catalog.complete()) workload.notes.emplace_back("the recording was cut short");

  // A filter may have kept the counters to some of the kernels that were traced.
  std::erase_if(collected.kernels, [&](const Kernel& kernel) {
    const auto found = collected.devices.find(kernel.device);
    return workload.has_counters &&
           (found == collected.devices.end() || !found->second.slots.contains(kernel.dispatch));
  });
  std::sort(collected.kernels.begin(), collected.kernels.end(),
            [&](const Kernel& a, const Kernel& b) {
              return std::pair(catalog[a.device].process, a.dispatch) <
                     std::pair(catalog[b.device].process, b.dispatch);
            });
  if (workload.system.entries.empty() && !collected.kernels.empty()) {
    describe_gpu(catalog, collected.kernels[0].device, workload.system);
  }
  return split_into_passes(catalog, collected);
}

}  // namespace waveprof::formats
