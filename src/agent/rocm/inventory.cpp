#include "agent/rocm/inventory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "agent/operators/operators.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/id_cache.h"
#include "agent/rocm/installations.h"
#include "agent/sampled_gpus.h"

namespace waveprof::rocm {
namespace {

// The SDK's text lasts only until the code is unloaded.
struct LoadedCode {
  sdk::CodeObjectLoad load;
  std::string uri;
  std::string saved_as;
};

struct LoadedKernel {
  sdk::KernelSymbol symbol;
  std::string name;
};

struct Inventory {
  std::vector<sdk::Agent> agents;
  std::vector<sdk::Handle> in_hip_order;
  bool keeps_code = false;

  std::mutex mutex;
  std::unordered_map<uint64_t, LoadedCode> code;
  std::unordered_map<uint64_t, LoadedKernel> kernels;
};

Inventory* inventory = nullptr;
IdCache<model::DeviceId> device_ids;
IdCache<model::CodeObjectId> code_object_ids;
IdCache<model::SymbolId> symbol_ids;

const std::vector<sdk::Agent>& agents() {
  return inventory->agents;
}

template <class Entry>
std::optional<Entry> look_up(const std::unordered_map<uint64_t, Entry>& entries, uint64_t key) {
  const std::lock_guard lock(inventory->mutex);
  const auto found = entries.find(key);
  return found == entries.end() ? std::nullopt : std::optional(found->second);
}

// What AMD's file formats say of an agent beyond the model's columns, under their keys.
void define_attributes(model::DeviceId device, const sdk::Agent& agent) {
  const auto set = [device](const char* name, std::string_view value) {
    agent::define(model::Attribute{
        .device = device, .name = agent::intern(name), .value = agent::intern(value)});
  };
#define SET(field) set(#field, std::to_string(agent.field))
  SET(cpu_cores_count), SET(simd_count), SET(cpu_core_id_base), SET(simd_id_base);
  SET(max_waves_per_simd), SET(lds_size_in_kb), SET(gds_size_in_kb), SET(num_gws), SET(num_xcc);
  SET(array_count), SET(num_shader_banks), SET(simd_arrays_per_engine), SET(cu_per_simd_array);
  SET(simd_per_cu), SET(max_slots_scratch_cu), SET(gfx_target_version), SET(vendor_id);
  SET(device_id), SET(location_id), SET(domain), SET(drm_render_minor), SET(num_sdma_engines);
  SET(num_sdma_xgmi_engines), SET(num_sdma_queues_per_engine), SET(num_cp_queues);
  SET(max_engine_clk_ccompute), SET(max_engine_clk_fcompute), SET(cu_per_engine), SET(family_id);
  SET(workgroup_max_size), SET(grid_max_size), SET(local_mem_size), SET(hive_id), SET(gpu_id);
#undef SET
  set("vendor_name", or_empty(agent.vendor_name));
  set("model_name", or_empty(agent.model_name));
}

std::string uuid_of(const sdk::Agent& agent) {
  char uuid[24] = {};
  if (agent.unique_id != 0) std::snprintf(uuid, sizeof uuid, "GPU-%016" PRIx64, agent.unique_id);
  return uuid;
}

model::DeviceId define_device(const sdk::Agent& agent) {
  const bool gpu = agent.type == sdk::AgentType::kGpu;
  uint64_t memory_bytes = 0;
  for (uint32_t bank = 0; agent.mem_banks != nullptr && bank < agent.mem_banks_count; ++bank) {
    memory_bytes += agent.mem_banks[bank].size_in_bytes;
  }
  const model::DeviceId device = agent::define(model::Device{
      .kind = gpu                                  ? model::DeviceKind::kGpu
              : agent.type == sdk::AgentType::kCpu ? model::DeviceKind::kCpu
                                                   : model::DeviceKind::kOther,
      .index = static_cast<uint32_t>(agent.logical_node_type_id),
      .node = agent.node_id,
      .logical_node = static_cast<uint32_t>(agent.logical_node_id),
      .vendor = gpu ? model::Vendor::kAmd : model::Vendor::kUnknown,
      .name = agent::intern(or_empty(agent.product_name)),
      .architecture = agent::intern(or_empty(agent.name)),
      .uuid = agent::intern(uuid_of(agent)),
      .compute_units = agent.cu_count,
      .wave_size = agent.wave_front_size,
      .max_waves_per_unit = agent.max_waves_per_cu,
      .shared_bytes_per_unit = agent.lds_size_in_kb << 10,
      .clock_mhz = gpu ? agent.max_engine_clk_fcompute : agent.max_engine_clk_ccompute,
      .memory_bytes = memory_bytes,
  });
  define_attributes(device, agent);
  return device;
}

// Reads "file:///path%20name#offset=4096&size=128"; the numbers may be absent, or hexadecimal.
std::string read_file_uri(const std::string& uri) {
  const size_t end = std::min(uri.find_first_of("#?"), uri.size());
  std::string path;
  for (size_t index = std::strlen("file://"); index < end; ++index) {
    if (uri[index] == '%' && index + 2 < end) {
      path += static_cast<char>(std::strtol(uri.substr(index + 1, 2).c_str(), nullptr, 16));
      index += 2;
    } else {
      path += uri[index];
    }
  }
  const auto number = [&](std::string_view key, off_t otherwise) -> off_t {
    const size_t at = uri.find(key, end);
    return at == std::string::npos ? otherwise : std::strtoll(&uri[at + key.size()], nullptr, 0);
  };

  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  const off_t offset = number("offset=", 0);
  const off_t available = lseek(file, 0, SEEK_END) - offset;
  std::string bytes(std::max<off_t>(0, std::min(available, number("size=", available))), '\0');
  if (pread(file, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) bytes.clear();
  close(file);
  return bytes;
}

// The name is the one that thread-trace decoders look for.
std::string save_code(const sdk::CodeObjectLoad& load) {
  std::string from_file;
  std::string_view bytes;
  if (load.storage_type == sdk::Storage::kMemory) {
    bytes = {reinterpret_cast<const char*>(load.memory_base), load.memory_size};
  } else if (load.storage_type == sdk::Storage::kFile) {
    from_file = read_file_uri(or_empty(load.uri));
    bytes = from_file;
  }
  if (bytes.empty()) {
    agent::count_loss("unreadable_code_objects");
    return "";
  }
  std::string architecture;
  for (const sdk::Agent& agent : agents()) {
    if (agent.id == load.agent_id) architecture = or_empty(agent.name);
  }
  return save_file(
      "_" + architecture + "_code_object_id_" + std::to_string(load.code_object_id) + ".out",
      bytes);
}

void on_code_object(sdk::CallbackRecord record, uint64_t* /*call_data*/, void* /*data*/) {
  if (record.phase != sdk::Phase::kEnter) return;
  note_runtime_start();  // in case that it started before we came
  if (record.operation == sdk::kRegisterKernel) {
    const auto& symbol = *static_cast<const sdk::KernelSymbol*>(record.payload);
    const std::lock_guard lock(inventory->mutex);
    inventory->kernels[symbol.kernel_id] = {symbol, or_empty(symbol.kernel_name)};
    return;
  }
  // Whoever asks for a GPU's kernels is also sent the host's functions for them.
  if (record.operation != sdk::kLoadCodeObject) return;
  const auto& load = *static_cast<const sdk::CodeObjectLoad*>(record.payload);
  LoadedCode code{load, or_empty(load.uri), inventory->keeps_code ? save_code(load) : ""};
  {
    const std::lock_guard lock(inventory->mutex);
    inventory->code[load.code_object_id] = std::move(code);
  }
  code_object_of(load.code_object_id);
  waveprof_watch_operators();  // PyTorch may have been loaded since the tool was
}

}  // namespace

void set_up_inventory() {
  inventory = new Inventory;
  if (!check(api.list_agents(inventory->agents), "list the GPUs")) {
    agent::count_loss("processes_with_unknown_gpus");
  }
  static constexpr int32_t kOperations[] = {sdk::kLoadCodeObject, sdk::kRegisterKernel};
  trace(create_context(Runs::kAlways), sdk::Kind::kCodeObject, on_code_object, kOperations);
}

void keep_copies_of_code() {
  inventory->keeps_code = true;
}

void define_devices() {
  for (const sdk::Agent& agent : agents()) device_of(agent.id);
}

std::vector<sdk::Agent> visible_gpus() {
  constexpr uint32_t kVisible = sdk::Agent::kVisibleToHsa | sdk::Agent::kVisibleToHip;
  std::vector<sdk::Agent> gpus = agents();
  std::erase_if(gpus, [](const sdk::Agent& agent) {
    return agent.type != sdk::AgentType::kGpu || (agent.runtime_visibility & kVisible) != kVisible;
  });
  return gpus;
}

bool is_gpu(sdk::Handle agent) {
  const auto found = std::ranges::find(agents(), agent, &sdk::Agent::id);
  return found != agents().end() && found->type == sdk::AgentType::kGpu;
}

uint32_t node_of(sdk::Handle agent) {
  const auto found = std::ranges::find(agents(), agent, &sdk::Agent::id);
  return found != agents().end() ? found->node_id : 0;
}

void number_gpus_as_hip_does() {
  std::vector<sdk::Handle> gpus;
  std::vector<std::string> uuids;
  for (const sdk::Agent& agent : agents()) {
    if (agent.type != sdk::AgentType::kGpu) continue;
    gpus.push_back(agent.id);
    uuids.push_back(uuid_of(agent));
  }
  const std::vector<uint32_t> indices = gpus_in_hip_order(uuids);
  agent::renumber_gpus(indices);
  const std::lock_guard lock(inventory->mutex);
  for (const uint32_t index : indices) inventory->in_hip_order.push_back(gpus[index]);
}

model::DeviceId device_in_hip_order(int index) {
  const std::lock_guard lock(inventory->mutex);
  const std::vector<sdk::Handle>& gpus = inventory->in_hip_order;
  return index >= 0 && index < std::ssize(gpus) ? device_of(gpus[index]) : model::DeviceId{};
}

void announce_gpu(sdk::Handle agent) {
  static std::atomic<uint64_t> announced = 0;  // a bit for each agent
  const std::vector<sdk::Agent>& all = agents();
  const size_t place = std::ranges::find(all, agent, &sdk::Agent::id) - all.begin();
  if (place >= std::min<size_t>(all.size(), 64)) return;
  const uint64_t bit = uint64_t{1} << place;
  if ((announced.load(std::memory_order_relaxed) & bit) != 0) return;
  announced |= bit;
  agent::announce_gpu(model::Vendor::kAmd, all[place].logical_node_type_id, uuid_of(all[place]),
                      api.path());
}

model::DeviceId device_of(sdk::Handle agent) {
  const std::vector<sdk::Agent>& all = agents();
  for (size_t index = 0; index < all.size(); ++index) {
    if (all[index].id != agent) continue;
    return device_ids.get(index, [&] { return define_device(all[index]); });
  }
  return {};
}

model::CodeObjectId code_object_of(uint64_t number) {
  return code_object_ids.get(number, [number]() -> model::CodeObjectId {
    const std::optional<LoadedCode> code = look_up(inventory->code, number);
    if (!code) return {};
    return agent::define(model::CodeObject{
        .number = number,
        .device = device_of(code->load.agent_id),
        .uri = agent::intern(code->uri),
        .saved_as = agent::intern(code->saved_as),
        .load_base = code->load.load_base,
        .load_size = code->load.load_size,
        .load_delta = code->load.load_delta,
    });
  });
}

model::DeviceId device_of_code_object(uint64_t number) {
  const std::optional<LoadedCode> code = look_up(inventory->code, number);
  return code ? device_of(code->load.agent_id) : model::DeviceId{};
}

model::SymbolId symbol_of(uint64_t kernel) {
  return symbol_ids.get(kernel, [kernel]() -> model::SymbolId {
    const std::optional<LoadedKernel> loaded = look_up(inventory->kernels, kernel);
    if (!loaded) {
      agent::count_loss("kernels_without_a_name");
      return {};
    }
    const sdk::KernelSymbol& symbol = loaded->symbol;
    return agent::define(model::Symbol{
        .number = kernel,
        .mangled_name = agent::intern(loaded->name),
        .code_object = code_object_of(symbol.code_object_id),
        .address = symbol.kernel_address,
        .vector_registers = symbol.arch_vgpr_count,
        .accumulation_registers = symbol.accum_vgpr_count,
        .scalar_registers = symbol.sgpr_count,
        .static_shared_bytes = symbol.group_segment_size,
        .private_bytes = symbol.private_segment_size,
        .argument_bytes = symbol.kernarg_segment_size,
    });
  });
}

std::string kernel_name(uint64_t kernel) {
  const std::optional<LoadedKernel> loaded = look_up(inventory->kernels, kernel);
  return loaded ? loaded->name : "";
}

}  // namespace waveprof::rocm
