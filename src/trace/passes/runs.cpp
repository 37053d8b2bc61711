#include "trace/passes/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace waveprof::trace {
namespace {

using CounterNames = std::set<std::string_view>;

std::string operator_path(const Catalog& catalog, ScopeId scope) {
  std::string path;
  for (; is_set(scope); scope = catalog[scope].parent) {
    if (catalog[scope].domain != Domain::kOperator) continue;
    path.insert(0, fmt::format("{}{}", catalog[catalog[scope].name], path.empty() ? "" : "/"));
  }
  return path;
}

std::array<double, kLaunchColumns.size()> launch_of(const Catalog& catalog, const Kernel& kernel) {
  const auto volume = [](double x, double y, double z) {
    return x == 0 ? kNoValue : x * std::max(y, 1.0) * std::max(z, 1.0);
  };
  const Symbol& symbol = catalog[kernel.symbol];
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

std::string name_of_run(uint32_t number, const CounterNames& counters) {
  return number != 0 || counters.empty()
             ? fmt::format("pass {}", number)
             : fmt::format("the run that counted {}", *counters.begin());
}

}  // namespace

std::vector<Run> find_runs(const Catalog& catalog, const std::vector<bool>& is_counted) {
  const std::span<const Process> processes = catalog.table<Process>();
  std::vector<CounterNames> counters(processes.size());
  for (uint32_t id = 0; id < is_counted.size(); ++id) {
    const Counter& counter = catalog[CounterId{id}];
    if (!is_counted[id]) continue;
    counters[index_of(catalog[counter.device].process)].insert(catalog[counter.name]);
  }
  // A launcher or a script counts nothing itself, and goes with the others of its number.
  std::map<uint32_t, const CounterNames*> counters_of_number;
  for (size_t id = 0; id < processes.size(); ++id) {
    if (processes[id].pass != 0 && !counters[id].empty())
      counters_of_number.try_emplace(processes[id].pass, &counters[id]);
  }
  // In an order that does not depend on that of the files.
  std::map<std::pair<uint32_t, CounterNames>, Run> known;
  for (uint32_t id = 0; id < processes.size(); ++id) {
    const uint32_t number = processes[id].pass;
    const bool follows = counters[id].empty() && counters_of_number.contains(number);
    const CounterNames& names = follows ? *counters_of_number[number] : counters[id];
    Run& run = known[{number, names}];
    if (run.processes.empty())
      run = {name_of_run(number, names), {}, number != 0 || !names.empty()};
    run.processes.push_back(ProcessId{id});
  }
  std::vector<Run> runs;
  runs.reserve(known.size());
  for (auto& [key, run] : known) runs.push_back(std::move(run));
  return runs;
}

std::vector<std::vector<uint32_t>> kernels_of_runs(const Catalog& catalog,
                                                   std::span<const Kernel> kernels,
                                                   std::span<const Run> runs) {
  std::vector<std::vector<uint32_t>> of_process(catalog.table<Process>().size());
  for (uint32_t i = 0; i < kernels.size(); ++i)
    of_process[index_of(catalog[kernels[i].device].process)].push_back(i);
  std::vector<std::vector<uint32_t>> lists;
  for (const Run& run : runs) {
    std::vector<ProcessId> processes = run.processes;
    std::stable_sort(processes.begin(), processes.end(),
                     [&](ProcessId a, ProcessId b) { return catalog[a].rank < catalog[b].rank; });
    std::vector<uint32_t>& list = lists.emplace_back();
    for (const ProcessId process : processes) {
      std::vector<uint32_t>& own = of_process[index_of(process)];
      std::stable_sort(own.begin(), own.end(), [&](uint32_t a, uint32_t b) {
        return kernels[a].dispatch < kernels[b].dispatch;
      });
      list.insert(list.end(), own.begin(), own.end());
    }
  }
  return lists;
}

Pass list_dispatches(const Catalog& catalog, std::span<const Kernel> kernels,
                     std::span<const uint32_t> chosen, std::string name) {
  Pass pass{.name = std::move(name)};
  Dispatches& table = pass.dispatches;
  NameIndex kernel_names(table.kernel_names);
  NameIndex operator_paths(table.operator_paths);
  std::unordered_map<ScopeId, uint32_t> operators;
  std::array<formats::Column*, kLaunchColumns.size()> columns{};
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i] = &table.columns[std::string(kLaunchColumns[i])];
  for (const uint32_t origin : chosen) {
    const Kernel& kernel = kernels[origin];
    const auto [path, is_new] = operators.try_emplace(kernel.caller);
    if (is_new) path->second = operator_paths(operator_path(catalog, kernel.caller));
    if (kernel.end != 0) {
      pass.timings.push_back(
          {static_cast<uint32_t>(table.rows.size()), 1,
           static_cast<double>(static_cast<int64_t>(kernel.end - kernel.start))});
    }
    table.rows.push_back({kernel.dispatch, catalog[kernel.device].index, kernel.start,
                          kernel_names(catalog[kernel.name]), path->second, origin});
    const auto launch = launch_of(catalog, kernel);
    for (size_t i = 0; i < launch.size(); ++i) columns[i]->push_back(launch[i]);
  }
  return pass;
}

}  // namespace waveprof::trace
