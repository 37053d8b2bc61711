#include "formats/rocprof_csv/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "formats/amd/vocabulary.h"

namespace waveprof::formats {
namespace {

// "GPU 0" and "CPU 0" get numbers of their own, above those of "Agent N".
uint64_t type_relative_number(DeviceKind kind, uint64_t index) {
  return 4096 + 4 * index + index_of(kind);
}

// rocprofv3's default file names start with the pid.
uint64_t pid_in(const std::string& prefix) {
  const std::string name = file_name(prefix);
  return parse_unsigned(name.substr(name.find_last_of("_-") + 1)).value_or(0);
}

}  // namespace

DeviceId CsvProcess::agent(const CsvRows& row, int column, DeviceKind likely) {
  const std::string_view label = trim(row.text(column));
  if (label.empty() || label == "\"") return {};  // rocpd writes a lone quote for none
  const size_t blank = label.rfind(' ');
  if (blank == std::string_view::npos) {
    const uint64_t number = row.integer(column);
    return device(number, number == 0 ? DeviceKind::kCpu : likely);
  }
  const std::optional<uint64_t> number = parse_unsigned(label.substr(blank + 1));
  if (!number) row.fail_expected(column, "an agent, such as Agent 2");
  if (label.starts_with("Agent")) return device(*number, *number == 0 ? DeviceKind::kCpu : likely);
  const DeviceKind kind = label.starts_with("CPU") ? DeviceKind::kCpu : DeviceKind::kGpu;
  return indexed_device(type_relative_number(kind, *number), kind, *number);
}

void CsvProcess::add_agent(Importer& importer, const AgentDescription& agent) {
  const DeviceId device = agent.add_to(importer, id());
  if (!has_device(agent.device.node)) set_device(agent.device.node, device);
  set_device(agent.device.logical_node, device);
  set_device(type_relative_number(agent.device.kind, agent.device.index), device);
}

void CsvRun::read_agents(CsvFile& file) {
  const int node = file.require("Node_Id");
  const int type = file.require("Agent_Type");
  file.for_each_row([&](const CsvRows& row) {
    AgentDescription agent;
    agent.set_type(row.text(type));
    agent.device.node = row.integer(node);
    agent.device.logical_node = row.integer_or(file.find("Logical_Node_Id"), agent.device.node);
    agent.name = row.text(file.find("Name"));
    agent.vendor_name = row.text(file.find("Vendor_Name"));
    agent.product_name = row.text(file.find("Product_Name"));
    agent.model_name = row.text(file.find("Model_Name"));
    for (size_t i = 0; i < agent.topology.size(); ++i) {
      // These only describe, so one that a spreadsheet rounded is no reason to stop.
      const std::string_view column = topology_columns()[i];
      agent.topology[i] = parse_unsigned(row.text(file.find(column))).value_or(0);
      if (column != "Capability") continue;
      for (const BitField& bits : capability_fields()) {
        agent.topology[i] |=
            bits.put(row.integer_or(file.find(fmt::format("Cap_{}", bits.name)), 0));
      }
    }
    agents_.emplace(row.text(file.find("Guid")), agent);
  });
  for (auto& [guid, agent] : agents_) {
    const auto [first, last] = agents_.equal_range(guid);
    const Device& device = agent.device;
    agent.device.index = std::count_if(first, last, [&](const auto& other) {
      return other.second.device.kind == device.kind && other.second.device.node < device.node;
    });
  }
}

CsvProcess* CsvRun::process_of(const CsvRows& row, const Owner& owner) {
  const std::string_view guid = owner.guid < 0 ? "" : row.text(owner.guid);
  const uint64_t pid = row.integer_or(owner.pid, 0);
  if (pid != last_pid_ || guid != last_guid_) {
    last_ = find_process(guid, pid, row.integer_or(owner.tid, 0));
    last_guid_ = guid;
    last_pid_ = pid;
  }
  return last_;
}

CsvProcess* CsvRun::find_process(std::string_view guid, uint64_t pid, uint64_t tid) {
  const auto known = processes_.lower_bound({std::string(guid), pid});
  if (known != processes_.end() && known->first.first == guid &&
      (pid == 0 || known->first.second == pid)) {
    return known->second ? &*known->second : nullptr;
  }
  // Without a Process_Id anywhere, the first thread is most likely the main one.
  if (pid == 0 && guid.empty()) pid = pid_in(prefix_);
  if (pid == 0) pid = tid;
  Catalog& catalog = importer_.catalog;
  Process row = process_of_run(catalog, prefix_, pid);
  if (!guid.empty()) row.guid = catalog.intern(guid);
  std::optional<CsvProcess>& process = processes_[{std::string(guid), pid}];
  if (!importer_.claim(catalog[row.guid], prefix_ + "*.csv")) return nullptr;
  process.emplace(catalog, row);
  const auto [first, last] = agents_.equal_range(guid);
  for (auto agent = first; agent != last; ++agent) process->add_agent(importer_, agent->second);
  return &*process;
}

void CsvRun::finish() {
  for (const auto& [guid, agent] : agents_) find_process(guid, 0, 0);
}

}  // namespace waveprof::formats
