#include "trace/workload/workload_rows.h"

#include <cmath>

#include "base/files.h"
#include "base/text.h"
#include "formats/importer.h"
#include "trace/workload/kernel_detail.h"

namespace waveprof::trace {
namespace {

// A damaged file may have any number.
template <class Whole>
Whole whole(double number) {
  const bool fits = number > 0 && number < static_cast<double>(std::numeric_limits<Whole>::max());
  return fits ? static_cast<Whole>(std::round(number)) : 0;
}

class RowMaker {
 public:
  RowMaker(const Workload& workload, Catalog& catalog)
      : workload_(workload), table_(workload.dispatches), catalog_(catalog) {
    process_ = catalog.add(Process{.guid = catalog.intern(guid_of(absolute_path(workload.path))),
                                   .command = catalog.intern(workload.system.get("command"))});
    thread_ = catalog.add(Thread{process_});
    for (const std::string& name : table_.kernel_names) names_.push_back(catalog.intern(name));
    for (const std::string& path : table_.operator_paths) operators_.push_back(scope_of(path));
    for (size_t i = 0; i < launch_.size(); ++i) launch_[i] = table_.find(kLaunchColumns[i]);
    for (const auto& [name, column] : table_.columns) {
      if (!is_dispatch_column(name)) counters_.emplace_back(catalog.intern(name), &column);
    }
  }

  void deliver(Sink& sink) {
    Batcher batcher(sink);
    batcher.promise(Promise::kLinked);
    const bool wants_values = sink.wants(Table::kCounterValues);
    const formats::Column* const durations = table_.find(kDurationColumn);
    for (size_t row = 0; row < table_.rows.size(); ++row) {
      Gpu& gpu = gpu_of(table_.rows[row].gpu);
      Kernel kernel = kernel_of(row);
      kernel.device = gpu.device;
      kernel.end = kernel.start + whole<int64_t>(Dispatches::value_or_zero(durations, row));
      if (sink.wants(Table::kKernels)) batcher.add(kernel);
      for (size_t i = 0; wants_values && i < counters_.size(); ++i) {
        const double value = (*counters_[i].second)[row];
        if (std::isnan(value)) continue;
        batcher.add(CounterValue{kernel.dispatch, value, gpu.device, gpu.counters[i]});
      }
    }
    batcher.promise(Promise::kEnd);
  }

 private:
  struct Gpu {
    DeviceId device{};
    std::vector<CounterId> counters;
  };

  ScopeId scope_of(std::string_view operator_path) {
    ScopeId scope{};
    for (const std::string_view name : split(operator_path, "/"))
      scope = catalog_.add(Scope{scope, catalog_.intern(name), Domain::kOperator});
    return scope;
  }

  Gpu& gpu_of(uint64_t number) {
    Gpu& gpu = gpus_[number];
    if (is_set(gpu.device)) return gpu;
    const SystemInfo& system = workload_.system;
    const std::string chip = system.get("gpu_arch");
    const auto index = static_cast<uint32_t>(number);
    Device device{.process = process_,
                  .index = index,
                  .node = index,
                  .logical_node = index,
                  .name = catalog_.intern(system.get("gpu_model")),
                  .architecture = catalog_.intern(chip)};
    if (!chip.empty()) device.vendor = chip.starts_with("sm_") ? Vendor::kNvidia : Vendor::kAmd;
    for (const auto& [field, name] : kDeviceNumbers)
      device.*field = whole<uint32_t>(parse_real(system.get(name)).value_or(0));
    gpu.device = catalog_.add(device);
    for (const auto& [attribute, name] : kDeviceAttributes) {
      if (system.get(name).empty()) continue;
      catalog_.add(Attribute{.device = gpu.device,
                             .name = catalog_.intern(attribute),
                             .value = catalog_.intern(system.get(name))});
    }
    for (const auto& [name, column] : counters_)
      gpu.counters.push_back(catalog_.add(Counter{gpu.device, name}));
    return gpu;
  }

  Kernel kernel_of(size_t row) {
    const Dispatch& dispatch = table_.rows[row];
    // In the order of kLaunchColumns.
    const auto launch = [&](size_t i) { return Dispatches::value_or_zero(launch_[i], row); };
    Kernel kernel{.start = dispatch.start,
                  .correlation = row + 1,
                  .dispatch = unique_id(dispatch.id),
                  .grid_x = whole<uint64_t>(launch(0)),
                  .workgroup = {whole<uint32_t>(launch(1))},
                  .shared_bytes = whole<uint32_t>(launch(2)),
                  .private_bytes = whole<uint32_t>(launch(3)),
                  .name = names_[dispatch.kernel],
                  .thread = thread_,
                  .caller = operators_[dispatch.operator_path]};
    if (kernel.grid_x != 0) kernel.grid_y = kernel.grid_z = 1;
    if (kernel.workgroup.x != 0) kernel.workgroup.y = kernel.workgroup.z = 1;
    kernel.symbol = catalog_.add(Symbol{.number = uint64_t{dispatch.kernel} + 1,
                                        .process = process_,
                                        .mangled_name = kernel.name,
                                        .name = kernel.name,
                                        .vector_registers = whole<uint32_t>(launch(4)),
                                        .accumulation_registers = whole<uint32_t>(launch(5)),
                                        .scalar_registers = whole<uint32_t>(launch(6))});
    return kernel;
  }

  // Each process of an older workload numbers its dispatches from 0.
  uint64_t unique_id(uint64_t id) {
    if (!ids_.insert(id)) ids_.insert(id = highest_id_ + 1);
    highest_id_ = std::max(highest_id_, id);
    return id;
  }

  const Workload& workload_;
  const Dispatches& table_;
  Catalog& catalog_;
  ProcessId process_;
  ThreadId thread_;
  std::vector<StringId> names_;
  std::vector<ScopeId> operators_;
  std::array<const formats::Column*, kLaunchColumns.size()> launch_{};
  std::vector<std::pair<StringId, const formats::Column*>> counters_;
  std::map<uint64_t, Gpu> gpus_;
  DispatchSet ids_;
  uint64_t highest_id_ = 0;
};

}  // namespace

void deliver_dispatches(const Workload& workload, Catalog& catalog, Sink& sink) {
  RowMaker(workload, catalog).deliver(sink);
}

}  // namespace waveprof::trace
