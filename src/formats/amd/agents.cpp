#include "formats/amd/agents.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "formats/amd/vocabulary.h"
#include "formats/io/json_reader.h"

namespace waveprof::formats {
namespace {

constexpr std::string_view kTopologyColumns =
    "Cpu_Cores_Count Simd_Count Cpu_Core_Id_Base Simd_Id_Base Max_Waves_Per_Simd Lds_Size_In_Kb "
    "Gds_Size_In_Kb Num_Gws Wave_Front_Size Num_Xcc Cu_Count Array_Count Num_Shader_Banks "
    "Simd_Arrays_Per_Engine Cu_Per_Simd_Array Simd_Per_Cu Max_Slots_Scratch_Cu Gfx_Target_Version "
    "Vendor_Id Device_Id Location_Id Domain Drm_Render_Minor Num_Sdma_Engines "
    "Num_Sdma_Xgmi_Engines Num_Sdma_Queues_Per_Engine Num_Cp_Queues Max_Engine_Clk_Ccompute "
    "Max_Engine_Clk_Fcompute Sdma_Fw_Version Fw_Version Capability Cu_Per_Engine Max_Waves_Per_Cu "
    "Family_Id Workgroup_Max_Size Grid_Max_Size Local_Mem_Size Hive_Id Gpu_Id Workgroup_Max_Dim_X "
    "Workgroup_Max_Dim_Y Workgroup_Max_Dim_Z Grid_Max_Dim_X Grid_Max_Dim_Y Grid_Max_Dim_Z";

constexpr BitField kSdmaVersionFields[] = {{"uCodeSDMA", 0, 10}, {"uCodeRes", 10, 22}};
constexpr BitField kVersionFields[] = {
    {"uCode", 0, 10}, {"Major", 10, 6}, {"Minor", 16, 8}, {"Stepping", 24, 8}};

constexpr std::pair<std::string_view, uint32_t Device::*> kDeviceFields[] = {
    {"cu_count", &Device::compute_units},
    {"wave_front_size", &Device::wave_size},
    {"max_waves_per_cu", &Device::max_waves_per_unit},
    {"max_engine_clk_fcompute", &Device::clock_mhz}};

const std::vector<std::string>& topology_keys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> lower;
    for (const std::string_view column : topology_columns()) lower.push_back(to_lower(column));
    return lower;
  }();
  return keys;
}

// Past the end if there is no such field.
size_t topology_index(std::string_view key) {
  return std::find(topology_keys().begin(), topology_keys().end(), key) - topology_keys().begin();
}

// JSON spells out the bits of these numbers.
std::span<const BitField> bits_of(std::string_view key) {
  if (key == "sdma_fw_version") return kSdmaVersionFields;
  if (key == "fw_version") return kVersionFields;
  return key == "capability" ? capability_fields() : std::span<const BitField>();
}

void read_topology(std::string_view key, JsonValue& value, std::vector<uint64_t>& topology) {
  if (key == "workgroup_max_dim" || key == "grid_max_dim") {
    value.for_each_field([&](std::string_view axis, JsonValue& size) {
      read_topology(fmt::format("{}_{}", key, axis), size, topology);
    });
  }
  const size_t index = topology_index(key);
  if (index == topology.size()) return;
  if (value.type() == JsonValue::Type::kObject) {
    value.for_each_field([&](std::string_view name, JsonValue& bits) {
      topology[index] |= put_field(bits_of(key), name, bits.integer());
    });
  } else {
    topology[index] = parse_unsigned(value.raw()).value_or(0);
  }
}

void read_memory_banks(JsonValue& banks, Device& device) {
  if (banks.type() != JsonValue::Type::kArray) return;
  banks.for_each_element([&](JsonValue& bank) {
    if (std::optional<JsonValue> size = bank.find("size_in_bytes")) {
      device.memory_bytes += size->integer();
    }
  });
}

void write_topology(JsonWriter& json, const std::vector<uint64_t>& topology) {
  for (size_t i = 0; i < topology.size(); ++i) {
    const std::string_view key = topology_keys()[i];
    if (key.ends_with("_dim_x")) {
      json.key(key.substr(0, key.size() - 2)).begin_object();
      json.field("x", topology[i]);
      json.field("y", topology[++i]);
      json.field("z", topology[++i]);
      json.end_object();
    } else if (!bits_of(key).empty()) {
      json.key(key).begin_object();
      for (const BitField& field : bits_of(key)) json.field(field.name, field.get(topology[i]));
      json.end_object();
    } else {
      json.field(key, topology[i]);
    }
  }
}

// AMD's reader of rocpd files insists on these.
void write_unknown_parts(JsonWriter& json) {
  for (const char* list : {"mem_banks", "caches", "io_links"}) {
    json.field(fmt::format("{}_count", list), 0);
    json.key(list).raw("[]");
  }
  json.key("runtime_visibility").raw(R"({"hsa":1,"hip":1,"rccl":1,"rocdecode":1})");
  json.key("uuid").begin_object();
  json.key("bytes").begin_object();
  for (int i = 0; i < 16; ++i) json.field(fmt::format("value{}", i), 0);
  json.end_object();
  json.end_object();
}

}  // namespace

std::span<const std::string_view> topology_columns() {
  static const std::vector<std::string_view> columns = split(kTopologyColumns, " ");
  return columns;
}

void write_handle(JsonWriter& json, std::string_view key, uint64_t handle) {
  json.key(key).begin_object();
  json.field("handle", handle);
  json.end_object();
}

void AgentDescription::set_type(std::string_view type) {
  device.kind = DeviceKind::kOther;
  if (type == "GPU" || type == "2") device.kind = DeviceKind::kGpu;
  if (type == "CPU" || type == "1") device.kind = DeviceKind::kCpu;
}

void AgentDescription::read_json(std::string_view text, const std::string& file) {
  JsonDocument document(text, file + " (an agent)");
  document.root().for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "id") {
      handle = value.require("handle").integer();
      json = text;
    }
    if (key == "type") set_type(value.raw());
    if (key == "name") name = value.text();
    if (key == "vendor_name") vendor_name = value.text();
    if (key == "product_name") product_name = value.text();
    if (key == "model_name") model_name = value.text();
    if (key == "node_id") device.node = value.integer();
    if (key == "logical_node_id") device.logical_node = value.signed_integer();
    if (key == "logical_node_type_id") device.index = value.signed_integer();
    if (key == "mem_banks") return read_memory_banks(value, device);
    read_topology(key, value, topology);
  });
}

DeviceId AgentDescription::add_to(Importer& importer, ProcessId process) const {
  Catalog& catalog = importer.catalog;
  Device row = device;
  row.process = process;
  row.name = catalog.intern(product_name.empty() ? name : product_name);
  if (row.kind == DeviceKind::kGpu) row.architecture = catalog.intern(name);
  if (vendor_name == "AMD") row.vendor = Vendor::kAmd;
  if (vendor_name == "NVIDIA") row.vendor = Vendor::kNvidia;
  for (const auto& [key, field] : kDeviceFields) row.*field = topology[topology_index(key)];
  row.shared_bytes_per_unit = topology[topology_index("lds_size_in_kb")] << 10;
  if (row.memory_bytes == 0) row.memory_bytes = topology[topology_index("local_mem_size")];

  const DeviceId id = catalog.add(row);
  if (!importer.wants_details()) return id;
  const auto set = [&](std::string_view key, std::string_view value) {
    if (value.empty() || value == "0") return;
    catalog.add(
        Attribute{.device = id, .name = catalog.intern(key), .value = catalog.intern(value)});
  };
  for (size_t i = 0; i < topology.size(); ++i) set(topology_keys()[i], std::to_string(topology[i]));
  set("model_name", model_name);
  set("agent_handle", std::to_string(handle));
  set("agent_json", json);
  return id;
}

std::string Agents::Agent::label(AgentIndex numbering) const {
  if (numbering == AgentIndex::kTypeRelative) return fmt::format("{} {}", type, index);
  return fmt::format("Agent {}", numbering == AgentIndex::kAbsolute ? node : logical_node);
}

Agents::Agents(const ProcessTrace& trace) : trace_(trace) {
  bool has_cpu = false;
  for (const DeviceId id : trace.devices) {
    agents_.push_back(describe(id, trace.catalog[id]));
    has_cpu = has_cpu || agents_.back().kind == DeviceKind::kCpu;
  }
  if (!has_cpu) agents_.push_back(describe({}, {.kind = DeviceKind::kCpu}));
  number_apart();
  for (Agent& agent : agents_) {
    agent.handle =
        parse_unsigned(trace.attribute("agent_handle", agent.id)).value_or(agent.node + 1);
  }
}

Agents::Agent Agents::describe(DeviceId id, const Device& device) const {
  const Catalog& catalog = trace_.catalog;
  const bool is_cpu = device.kind == DeviceKind::kCpu;
  Agent agent{device, id, 0, is_cpu ? "CPU" : "GPU"};
  if (device.kind == DeviceKind::kOther) agent.type = "NIC";
  agent.short_name = catalog[is_set(device.architecture) ? device.architecture : device.name];
  agent.product_name = catalog[device.name];
  agent.model_name = trace_.attribute("model_name", id);
  if (device.vendor == Vendor::kAmd) agent.vendor_name = "AMD";
  if (device.vendor == Vendor::kNvidia) agent.vendor_name = "NVIDIA";
  if (is_cpu) agent.vendor_name = "CPU";
  return agent;
}

// Devices that did not come from AMD's driver have no agent numbers: CPUs go first, as there.
void Agents::number_apart() {
  const auto order = [](const Agent& agent) {
    return std::tuple(agent.node, agent.kind != DeviceKind::kCpu, agent.index);
  };
  std::sort(agents_.begin(), agents_.end(),
            [&](const Agent& a, const Agent& b) { return order(a) < order(b); });
  for (size_t i = 1; i < agents_.size(); ++i) {
    const Agent& before = agents_[i - 1];
    if (agents_[i].node > before.node) continue;
    agents_[i].node = agents_[i].logical_node = std::max(before.node, agents_[i].index) + 1;
  }
}

const Agents::Agent& Agents::of(DeviceId device) const {
  for (const Agent& agent : agents_) {
    if (agent.id == device) return agent;
  }
  return *std::find_if(agents_.begin(), agents_.end(),
                       [](const Agent& agent) { return agent.kind == DeviceKind::kCpu; });
}

const Agents::Agent& Agents::source_of(const Copy& copy) const {
  const bool implied = !is_set(copy.source) && source_kind(copy.kind) == DeviceKind::kGpu;
  return of(implied ? copy.device : copy.source);
}

const Agents::Agent& Agents::destination_of(const Copy& copy) const {
  const bool implied = !is_set(copy.destination) && destination_kind(copy.kind) == DeviceKind::kGpu;
  return of(implied ? copy.device : copy.destination);
}

std::vector<uint64_t> Agents::topology(const Agent& agent) const {
  std::vector<uint64_t> values;
  for (const std::string& key : topology_keys()) {
    values.push_back(parse_unsigned(trace_.attribute(key, agent.id)).value_or(0));
  }
  for (const auto& [key, field] : kDeviceFields) values[topology_index(key)] = agent.*field;
  values[topology_index("lds_size_in_kb")] = agent.shared_bytes_per_unit >> 10;
  // AMD's own description has the size in its banks, and is written as it came.
  if (trace_.attribute("agent_json", agent.id).empty()) {
    values[topology_index("local_mem_size")] = agent.memory_bytes;
  }
  return values;
}

void Agents::write_json(JsonWriter& json, const Agent& agent) const {
  const std::string_view original = trace_.attribute("agent_json", agent.id);
  if (!original.empty()) return json.raw(original);
  json.begin_object();
  json.field("size", 312);
  write_handle(json, "id", agent.handle);
  json.field("type", agent.kind == DeviceKind::kCpu ? 1 : agent.kind == DeviceKind::kGpu ? 2 : 0);
  write_topology(json, topology(agent));
  json.field("name", agent.short_name);
  json.field("vendor_name", agent.vendor_name);
  json.field("product_name", agent.product_name);
  json.field("model_name", agent.model_name);
  json.field("node_id", agent.node);
  json.field("logical_node_id", agent.logical_node);
  json.field("logical_node_type_id", agent.index);
  write_unknown_parts(json);
  json.field("gpu_index", agent.kind == DeviceKind::kGpu ? int64_t{agent.index} : -1);
  json.end_object();
}

}  // namespace waveprof::formats
