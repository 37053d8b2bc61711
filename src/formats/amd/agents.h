// Devices as AMD's files describe them: "agents", numbered across CPUs and GPUs, with the kernel
// driver's topology fields. Those fields are attributes of the device, named in lower case.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "formats/importer.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

// The numeric columns of agent_info.csv, from Cpu_Cores_Count on.
std::span<const std::string_view> topology_columns();

// Writes "key": {"handle": N}, which is how JSON refers to an agent, a queue or a stream.
void write_handle(JsonWriter& json, std::string_view key, uint64_t handle);

// An agent as it is read.
struct AgentDescription {
  Device device{};
  uint64_t handle = 0;
  std::string name;
  std::string vendor_name;
  std::string product_name;
  std::string model_name;
  std::vector<uint64_t> topology = std::vector<uint64_t>(topology_columns().size());
  std::string json;  // with its caches and links, which the model has no place for

  void set_type(std::string_view type);  // "CPU", "GPU", "NIC"
  void read_json(std::string_view text, const std::string& file);
  DeviceId add_to(Importer& importer, ProcessId process) const;
};

enum class AgentIndex { kAbsolute, kRelative, kTypeRelative };

// The agents of a process that is being written. There is always a CPU among them.
class Agents {
 public:
  struct Agent : Device {
    DeviceId id;
    uint64_t handle;
    std::string_view type;  // "CPU" or "GPU"
    std::string_view short_name;
    std::string_view vendor_name;
    std::string_view product_name;
    std::string_view model_name;

    std::string label(AgentIndex numbering) const;  // "Agent 2" or "GPU 0"
  };

  explicit Agents(const ProcessTrace& trace);

  const std::vector<Agent>& all() const { return agents_; }
  const Agent& of(DeviceId device) const;  // the CPU, if it is none
  const Agent& source_of(const Copy& copy) const;
  const Agent& destination_of(const Copy& copy) const;

  std::vector<uint64_t> topology(const Agent& agent) const;
  void write_json(JsonWriter& json, const Agent& agent) const;

 private:
  Agent describe(DeviceId id, const Device& device) const;
  void number_apart();

  const ProcessTrace& trace_;
  std::vector<Agent> agents_;
};

}  // namespace waveprof::formats
