#include "trace/workload/kernel_detail.h"

namespace waveprof::trace {
namespace {

void describe_gpu(const Catalog& catalog, DeviceId id, SystemInfo& system) {
  const Device& device = catalog[id];
  if (!is_set(device.architecture)) return;
  system.set("gpu_model", std::string(catalog[device.name]));
  system.set("gpu_arch", std::string(catalog[device.architecture]));
  for (const auto& [field, name] : kDeviceNumbers) {
    if (device.*field != 0) system.set(name, std::to_string(device.*field));
  }
  for (const Attribute& attribute : catalog.all<Attribute>()) {
    for (const auto& [stored_name, name] : kDeviceAttributes) {
      if (attribute.device != id || catalog[attribute.name] != stored_name) continue;
      system.set(name, std::string(catalog[attribute.value]));
    }
  }
}

}  // namespace

bool KernelDetail::wants(Table table) const {
  return counters_.wants(table) || samples_.wants(table) || table == Table::kAttributes;
}

void KernelDetail::on_rows(Table table, const std::byte* rows, size_t count) {
  counters_.on_rows(table, rows, count);
  samples_.on_rows(table, rows, count);
}

OpenWorkload KernelDetail::assemble(Workload head, std::vector<Pass> passes,
                                    std::span<const DeviceId> sampled_devices) const {
  for (const Pass& pass : passes) {
    for (const auto& [name, column] : pass.dispatches.columns) {
      if (!is_dispatch_column(name)) head.trace_counters.insert(name);
    }
  }
  head.has_counters = !head.trace_counters.empty();
  head.has_samples |= !sampled_devices.empty();
  if (!catalog_.complete()) head.notes.emplace_back("the recording was cut short");
  if (head.system.entries.empty() && !passes.empty()) {
    const Kernel& first = counters_.kernels()[passes[0].dispatches.rows[0].origin];
    describe_gpu(catalog_, first.device, head.system);
  }
  return {std::move(head), std::move(passes),
          samples_.by_kernel(counters_.kernels(), sampled_devices)};
}

OpenWorkload KernelDetail::as_workload(Workload head) const {
  const auto keeps = [&](const Kernel& kernel) {
    return !counters_.has_counters() || counters_.is_counted(kernel);
  };
  return assemble(std::move(head), counters_.passes(keeps), samples_.devices());
}

std::vector<OpenWorkload> KernelDetail::by_chip(const std::string& path) const {
  struct Chip {
    bool has_counters = false;
    std::vector<DeviceId> sampled_devices;
    std::set<ProcessId> sampled_processes;
  };
  std::map<StringId, Chip> chips;
  for (const Kernel& kernel : counters_.kernels()) {
    if (counters_.is_counted(kernel))
      chips[catalog_[kernel.device].architecture].has_counters = true;
  }
  for (const DeviceId id : samples_.devices()) {
    Chip& chip = chips[catalog_[id].architecture];
    chip.sampled_devices.push_back(id);
    chip.sampled_processes.insert(catalog_[id].process);
  }
  std::vector<OpenWorkload> workloads;
  for (const auto& entry : chips) {
    const Chip& chip = entry.second;
    const auto keeps = [&](const Kernel& kernel) {
      const Device& device = catalog_[kernel.device];
      return device.architecture == entry.first &&
             (chip.has_counters ? counters_.is_counted(kernel)
                                : chip.sampled_processes.contains(device.process));
    };
    std::vector<Pass> passes;
    passes.push_back(counters_.one_pass(keeps, path));
    if (passes[0].dispatches.rows.empty()) passes.clear();
    workloads.push_back(assemble({.path = path}, std::move(passes), chip.sampled_devices));
  }
  return workloads;
}

}  // namespace waveprof::trace
