#include "formats/importer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"

namespace waveprof::formats {

void Importer::add_whatever_its_times(Kernel kernel) {
  if (kernel.end < kernel.start) {
    catalog.count_loss(kEndsBeforeItStarts);
    kernel.end = kernel.start;
  }
  batcher_.add(kernel);
}

// Where no GPU work has times, the input was recorded without them, and its calls still count.
void Importer::settle_untimed_work() {
  if (has_timed_work_) {
    catalog.count_loss("gpu_events_without_times",
                       untimed_kernels_.size() + untimed_copies_.size());
  } else {
    for (const Kernel& kernel : untimed_kernels_) batcher_.add(kernel);
    for (const Copy& copy : untimed_copies_) batcher_.add(copy);
  }
  untimed_kernels_.clear();
  untimed_copies_.clear();
  has_timed_work_ = false;
}

void Importer::promise(Promise promise) {
  if (promise == Promise::kEnd) settle_untimed_work();
  batcher_.promise(promise);
}

void Importer::flush() {
  settle_untimed_work();
  batcher_.flush();
}

bool Importer::claim(std::string_view guid, const std::string& input) {
  const std::string& first = inputs_by_guid_.emplace(guid, input).first->second;
  if (first == input) return true;
  catalog.add_note(
      fmt::format("{} repeats a process of {}, and is not counted again", input, first));
  return false;
}

DeviceId ProcessIds::add_unknown_device(uint64_t number, DeviceKind kind) {
  const auto node = static_cast<uint32_t>(number);
  Device device{.process = id_, .kind = kind, .index = node, .node = node, .logical_node = node};
  for (const DeviceId id : own_devices_) {
    const Device& other = (*catalog_)[id];
    const bool taken = other.kind == kind && other.index >= device.index;
    if (taken && is_set(other.name)) device.index = other.index + 1;
  }
  return remember(catalog_->add(device));
}

DeviceId ProcessIds::remember(DeviceId device) {
  if (is_set(device) && std::ranges::count(own_devices_, device) == 0)
    own_devices_.push_back(device);
  return device;
}

DeviceId ProcessIds::any_gpu() {
  if (is_set(any_gpu_)) return any_gpu_;
  size_t count = 0;
  uint32_t last_node = 0;
  for (const DeviceId id : own_devices_) {
    const Device& device = (*catalog_)[id];
    last_node = std::max(last_node, device.node);
    if (device.kind != DeviceKind::kGpu) continue;
    any_gpu_ = id;
    ++count;
  }
  if (count != 1) any_gpu_ = add_unknown_device(last_node + 1, DeviceKind::kGpu);
  return any_gpu_;
}

void ProcessIds::set_attribute(std::string_view name, std::string_view value) {
  if (value.empty()) return;
  catalog_->add(
      Attribute{.process = id_, .name = catalog_->intern(name), .value = catalog_->intern(value)});
}

Process process_of_run(Catalog& catalog, const std::string& run_path, uint32_t pid) {
  const std::string path = absolute_path(run_path);
  return {.guid = catalog.intern(guid_of(fmt::format("{} {}", path, pid))),
          .pid = pid,
          .pass = pass_of(path)};
}

std::string guid_of(std::string_view identity) {
  const uint64_t high = std::hash<std::string_view>{}(identity);
  const uint64_t low = std::hash<std::string>{}(fmt::format("{}{}", high, identity));
  // Version 8 is the one for guids made in an application's own way.
  return fmt::format("{:08x}-{:04x}-8{:03x}-8{:03x}-{:012x}", high >> 32, (high >> 16) & 0xffff,
                     high & 0xfff, low >> 52, low & 0xffffffffffff);
}

uint32_t pass_of(std::string_view path) {
  uint32_t pass = 0;
  const std::string folders = absolute_path(parent_folder(path));
  for (const std::string_view folder : split(folders, "/")) {
    if (!folder.starts_with("pmc_") && !folder.starts_with("pass_")) continue;
    pass = parse_unsigned(folder.substr(folder.find('_') + 1)).value_or(pass);
  }
  return pass;
}

void set_launch_shape(Kernel& kernel, std::array<uint64_t, 3> grid,
                      std::array<uint64_t, 3> workgroup) {
  for (std::array<uint64_t, 3>* sizes : {&grid, &workgroup}) {
    for (uint64_t& size : *sizes) size = sizes->front() == 0 ? 0 : std::max<uint64_t>(size, 1);
  }
  kernel.grid_x = grid[0];
  kernel.grid_y = grid[1];
  kernel.grid_z = grid[2];
  kernel.workgroup = {static_cast<uint32_t>(workgroup[0]), static_cast<uint32_t>(workgroup[1]),
                      static_cast<uint32_t>(workgroup[2])};
}

void set_ends(Copy& copy, DeviceId source, DeviceId destination) {
  copy.source = source;
  copy.destination = destination;
  const bool by_source = source_kind(copy.kind) == DeviceKind::kGpu && is_set(source);
  copy.device = by_source && copy.kind != CopyKind::kMemset ? source : destination;
}

DeviceKind source_kind(CopyKind kind) {
  const bool from_host = kind == CopyKind::kHostToDevice || kind == CopyKind::kHostToHost;
  return from_host ? DeviceKind::kCpu : DeviceKind::kGpu;
}

DeviceKind destination_kind(CopyKind kind) {
  const bool to_host = kind == CopyKind::kDeviceToHost || kind == CopyKind::kHostToHost;
  return to_host ? DeviceKind::kCpu : DeviceKind::kGpu;
}

}  // namespace waveprof::formats
