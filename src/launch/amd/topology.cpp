#include "launch/amd/topology.h"

#include <algorithm>

#include "agent/rocm/installations.h"
#include "analysis/metrics/chips.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/installation.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {
namespace {

using Properties = std::map<std::string, uint64_t>;

// "" for a file that is absent, or that a container's device rules hide.
std::string read_attribute(const std::string& path) {
  return std::string(trim(read_status_file(path)));
}

Properties read_properties(const std::string& folder) {
  Properties properties;
  const std::string text = read_attribute(join_path(folder, "properties"));
  for (const std::string_view line : split(text, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() == 2) properties[std::string(words[0])] = parse_unsigned(words[1]).value_or(0);
  }
  return properties;
}

// KFD numbers the entries of a folder from 0.
std::vector<std::string> numbered_folders(const std::string& parent) {
  std::vector<std::string> folders;
  while (is_folder(join_path(parent, std::to_string(folders.size())))) {
    folders.push_back(join_path(parent, std::to_string(folders.size())));
  }
  return folders;
}

void add_memory_facts(Gpu& gpu, const std::string& node, uint64_t dies) {
  constexpr uint64_t kDataCache = 1;
  constexpr uint64_t kL2KibPerDie = 4096;
  for (const std::string& folder : numbered_folders(join_path(node, "caches"))) {
    Properties cache = read_properties(folder);
    if ((cache["type"] & kDataCache) == 0) continue;
    // Some drivers add up the dies' L2 caches, though a kernel's wave sees only one.
    if (cache["level"] == 2 && dies > 1) cache["size"] = std::min(cache["size"], kL2KibPerDie);
    gpu.facts.try_emplace(fmt::format("gpu_l{}", cache["level"]), std::to_string(cache["size"]));
  }
  Properties bank = read_properties(join_path(node, "mem_banks/0"));
  gpu.facts["gpu_memory"] = std::to_string(bank["size_in_bytes"] >> 10);
  if (bank["mem_clk_max"] == 0) return;
  gpu.facts["max_mclk"] = gpu.facts["cur_mclk"] = std::to_string(bank["mem_clk_max"]);
}

// What the driver does not say comes from the table of chips.
void add_table_facts(Gpu& gpu, const metrics::Architecture& architecture,
                     const metrics::ChipModel* model) {
  for (const metrics::Facts& facts :
       {model ? model->facts : metrics::Facts(), architecture.facts}) {
    for (const auto& [name, value] : facts) gpu.facts.try_emplace(name, fmt::format("{}", value));
  }
  if (model != nullptr) gpu.model = model->name;
  if (gpu.model.starts_with("MI")) {
    gpu.facts["gpu_series"] =
        gpu.model.starts_with("MI35") ? "MI350" : gpu.model.substr(0, 3) + "00";
  }
  if (const uint64_t banks = gpu.number("l2_banks")) {
    gpu.facts["total_l2_chan"] = std::to_string(banks * gpu.number("num_xcd", 1));
  }
  // Under NPS4, say, a GPU that is part of the package reaches a quarter of the memory channels.
  const std::string& partition = gpu.facts["memory_partition"];
  const uint64_t parts =
      partition.starts_with("NPS") ? parse_unsigned(partition.substr(3)).value_or(1) : 1;
  if (const uint64_t channels = gpu.number("num_memory_channels"); channels > 0 && parts > 1) {
    gpu.facts["num_memory_channels"] = std::to_string(channels / parts);
  }
}

// The low bits of a location number the partitions of a package, which is always function 0.
std::string pci_address_of(Properties& properties) {
  const uint64_t location = properties["location_id"];
  return fmt::format("{:04x}:{:02x}:{:02x}.0", properties["domain"], location >> 8 & 0xff,
                     location >> 3 & 0x1f);
}

void add_driver_facts(Gpu& gpu, Properties& properties) {
  gpu.facts["pci_address"] = pci_address_of(properties);
  // Of a partitioned GPU, only the first part's render node leads to the PCI device.
  std::string device = system_path("/sys/bus/pci/devices/" + gpu.facts["pci_address"] + "/");
  if (!is_folder(device)) {
    device = system_path(
        fmt::format("/sys/class/drm/renderD{}/device/", properties["drm_render_minor"]));
  }
  gpu.name = read_attribute(device + "product_name");
  gpu.facts["vbios"] = read_attribute(device + "vbios_version");
  gpu.facts["compute_partition"] = read_attribute(device + "current_compute_partition");
  gpu.facts["memory_partition"] = read_attribute(device + "current_memory_partition");
  gpu.facts["performance_level"] = read_attribute(device + "power_dpm_force_performance_level");
  gpu.facts["amd_gpu_kernel_version"] = read_attribute(system_path("/sys/module/amdgpu/version"));
  gpu.facts["rocm_version"] = rocm_version();
}

Gpu describe_node(const std::string& node, Properties properties) {
  const auto at_least_one = [&](const char* name) {
    return std::max<uint64_t>(1, properties[name]);
  };
  const uint64_t target = properties["gfx_target_version"];
  const uint64_t units = properties["simd_count"] / at_least_one("simd_per_cu");
  const uint64_t engines =
      std::max<uint64_t>(1, properties["array_count"] / at_least_one("simd_arrays_per_engine"));

  Gpu gpu;
  gpu.architecture =
      fmt::format("gfx{}{}{:x}", target / 10000 % 100, target / 100 % 100, target % 100);
  gpu.model = gpu.architecture;
  gpu.uuid = fmt::format("GPU-{:016x}", properties["unique_id"]);
  const std::pair<const char*, uint64_t> numbers[] = {
      {"gpu_chip_id", properties["device_id"]},
      {"cu_per_gpu", units},
      {"simd_per_cu", properties["simd_per_cu"]},
      {"se_per_gpu", engines},
      {"sa_per_se", properties["simd_arrays_per_engine"]},
      {"sqc_per_gpu", (units + 2 * engines - 1) / (2 * engines) * engines},  // two units share one
      {"wave_size", properties["wave_front_size"]},
      {"workgroup_max_size", 1024},
      {"max_waves_per_cu", properties["simd_per_cu"] * properties["max_waves_per_simd"]},
      {"max_sclk", properties["max_engine_clk_fcompute"]},
      {"cur_sclk", properties["max_engine_clk_fcompute"]},
      {"num_xcd", at_least_one("num_xcc")},
  };
  for (const auto& [name, number] : numbers) gpu.facts[name] = std::to_string(number);
  gpu.facts["node"] = file_name(node);
  add_memory_facts(gpu, node, properties["num_xcc"]);
  add_driver_facts(gpu, properties);
  for (const metrics::Architecture& architecture : metrics::architectures()) {
    if (architecture.name != gpu.architecture) continue;
    add_table_facts(gpu, architecture,
                    metrics::find_model(architecture, properties["device_id"], gpu.name, units));
  }
  if (gpu.name.empty()) gpu.name = "AMD " + gpu.model;
  return gpu;
}

}  // namespace

std::string system_path(std::string_view path) {
  return environment(variable::kSystemRoot).append(path);
}

std::vector<Gpu> read_amd_gpus() {
  std::vector<Gpu> gpus;
  for (const std::string& node :
       numbered_folders(system_path("/sys/class/kfd/kfd/topology/nodes"))) {
    Properties properties = read_properties(node);
    if (properties["simd_count"] > 0) gpus.push_back(describe_node(node, properties));
  }
  std::vector<std::string> uuids;
  uuids.reserve(gpus.size());
  for (const Gpu& gpu : gpus) uuids.push_back(gpu.uuid);
  std::vector<Gpu> visible;
  for (const uint32_t place : rocm::gpus_in_hip_order(uuids)) {
    visible.push_back(gpus[place]);
    visible.back().index = visible.size() - 1;
  }
  return visible;
}

Gpu typical_amd_gpu(const std::string& architecture) {
  const metrics::Architecture& known = metrics::find_architecture(architecture);
  Gpu gpu{.model = known.name, .architecture = known.name};
  add_table_facts(gpu, known, known.models.empty() ? nullptr : &known.models.front());
  gpu.name = "AMD " + gpu.model;
  return gpu;
}

}  // namespace waveprof::launch
