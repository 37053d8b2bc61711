#include "formats/rocprof_csv/pivot.h"

#include <string.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "formats/amd/agents.h"
#include "formats/io/csv_writer.h"
#include "formats/rocprof_csv/reader.h"

namespace waveprof::formats {
namespace {

constexpr std::string_view kKeyColumns =
    "Dispatch_Id Agent_Id Grid_Size Kernel_Name LDS_Block_Size Queue_Id SGPR_Count Scratch_Size "
    "VGPR_Count Workgroup_Size";

// The script sorts its rows by these.
struct Key {
  uint64_t dispatch;
  uint64_t agent_number;  // if the file has no "Agent " in front
  std::string_view agent;
  uint64_t grid;
  std::string_view kernel;
  uint64_t shared;
  uint64_t queue;
  uint64_t scalar;
  uint64_t scratch;
  uint64_t vector;
  uint64_t workgroup;

  auto operator<=>(const Key&) const = default;
};

// By device: what its counter file calls it, or else what one would.
std::vector<std::string> agent_labels(Trace& described) {
  std::vector<std::string> labels(described.catalog.table<Device>().size());
  for (const ProcessTrace& process : split_by_process(described)) {
    const Agents agents(process);
    for (const DeviceId device : process.devices) {
      std::string& label = labels[index_of(device)] = process.attribute(kAgentLabel, device);
      if (label.empty()) label = agents.of(device).label(AgentIndex::kRelative);
      // A spreadsheet may have made 2.0 of it.
      label.erase(std::min(label.find_first_of(".,"), label.size()));
    }
  }
  return labels;
}

Key key_of(const Catalog& catalog, const Kernel& kernel, std::string_view agent) {
  return {.dispatch = kernel.dispatch,
          .agent_number = parse_unsigned(agent).value_or(0),
          .agent = agent,
          .grid = kernel.grid_x * std::max<uint64_t>(kernel.grid_y, 1) *
                  std::max<uint64_t>(kernel.grid_z, 1),
          .kernel = catalog[kernel.name],
          .shared = kernel.shared_bytes,
          .queue = kernel.queue,
          .scalar = catalog[kernel.symbol].scalar_registers,
          .scratch = kernel.private_bytes,
          .vector = catalog[kernel.symbol].vector_registers,
          .workgroup = uint64_t{kernel.workgroup.x} * std::max(kernel.workgroup.y, 1U) *
                       std::max(kernel.workgroup.z, 1U)};
}

}  // namespace

CounterFiles find_counter_files(const std::string& folder) {
  std::vector<std::string> all;
  std::vector<std::string> of_passes;
  for (const std::string& path : list_files_under(folder)) {
    const std::string_view name = without_compression_suffix(path);
    if (file_name(path).starts_with('.') || !name.ends_with("counter_collection.csv")) continue;
    all.push_back(path);
    const bool in_pass =
        parent_folder(path).find("pmc_") != std::string::npos || pass_of(path) != 0;
    if (in_pass) of_passes.push_back(path);
  }
  CounterFiles found{of_passes.empty() ? all : of_passes};
  found.left_out = all.size() - found.paths.size();
  std::sort(found.paths.begin(), found.paths.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return found;
}

bool write_pivot(const Dispatches& table, std::span<const Kernel> kernels, Trace& described,
                 const std::string& path, bool keep_agent_prefix) {
  const Catalog& catalog = described.catalog;
  const std::vector<std::string> agents = agent_labels(described);
  std::vector<std::pair<Key, size_t>> rows;
  rows.reserve(table.rows.size());
  for (const Dispatch& dispatch : table.rows) {
    const Kernel& kernel = kernels[dispatch.origin];
    rows.emplace_back(key_of(catalog, kernel, agents[index_of(kernel.device)]), rows.size());
  }
  std::sort(rows.begin(), rows.end());
  const auto are_alike = [](const auto& a, const auto& b) { return a.first == b.first; };
  const bool has_ranks = std::adjacent_find(rows.begin(), rows.end(), are_alike) != rows.end();

  OutputFile file(path);
  CsvWriter csv([&](std::string_view row) { file.write(row); });
  for (const std::string_view name : split(kKeyColumns, " ")) csv.cell(name);
  std::vector<const formats::Column*> counters;
  for (const auto& [name, column] : table.columns) {
    if (is_dispatch_column(name)) continue;
    csv.cell(name);
    counters.push_back(&column);
  }
  has_ranks ? csv.row("Process_Id") : csv.end_row();
  for (const auto& [key, row] : rows) {
    csv.cell(key.dispatch);
    csv.cell(keep_agent_prefix ? key.agent : key.agent.substr(key.agent.rfind(' ') + 1));
    csv.cell(key.grid).cell(key.kernel).cell(key.shared).cell(key.queue).cell(key.scalar);
    csv.cell(key.scratch).cell(key.vector).cell(key.workgroup);
    for (const formats::Column* column : counters) csv.cell((*column)[row]);
    const DeviceId device = kernels[table.rows[row].origin].device;
    has_ranks ? csv.row(catalog[catalog[device].process].pid) : csv.end_row();
  }
  file.commit();
  return has_ranks;
}

}  // namespace waveprof::formats
