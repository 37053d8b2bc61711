#include "launch/profile/pass_results.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "formats/io/csv_writer.h"

namespace waveprof::launch {
namespace {

constexpr std::string_view kHeader =
    "GPU_ID,GUID,Correlation_Id,Dispatch_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,"
    "Scratch_Per_Workitem,Arch_VGPR,Accum_VGPR,SGPR,Kernel_Name,Start_Timestamp,End_Timestamp,"
    "Kernel_ID,Counter_Name,Counter_Value";

// The cells as CSV, without the line's end.
std::string csv_cells(const auto&... cells) {
  std::string text;
  formats::CsvWriter([&text](std::string_view row) { text = row; }).row(cells...);
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

DispatchKey key_of(const model::Catalog& catalog, const model::Kernel& kernel) {
  return {.kernel = std::string(catalog[kernel.name]),
          .gpu = catalog[kernel.device].index,
          .grid = kernel.grid_x * kernel.grid_y * kernel.grid_z,
          .workgroup = uint64_t{kernel.workgroup.x} * kernel.workgroup.y * kernel.workgroup.z,
          .shared_bytes = kernel.shared_bytes};
}

}  // namespace

PassResults::PassResults(const Pass& pass) {
  for (const CounterSet& set : pass.counter_sets) {
    for (const std::string& name : set) {
      if (name.ends_with("[]")) kept_by_channel_.insert(name.substr(0, name.size() - 2));
    }
  }
}

bool PassResults::wants(model::Table table) const {
  using model::Table;
  return table == Table::kKernels || table == Table::kCounterValues || table == Table::kPcSamples;
}

void PassResults::on_kernels(std::span<const model::Kernel> rows) {
  kernels_.insert(kernels_.end(), rows.begin(), rows.end());
}

void PassResults::on_counter_values(std::span<const model::CounterValue> rows) {
  for (const model::CounterValue& row : rows) {
    const size_t column = column_of(row);
    std::vector<double>& values = values_[{row.device, row.dispatch}];
    if (column >= values.size()) values.resize(columns_.size(), NAN);
    values[column] = std::isnan(values[column]) ? row.value : values[column] + row.value;
  }
}

void PassResults::on_pc_samples(std::span<const model::PcSample> rows) {
  for (const model::PcSample& row : rows) samples_ += row.count;
}

// A counter's instances share a column, and so are added up, unless they are wanted as channels.
size_t PassResults::column_of(const model::CounterValue& value) {
  const auto [known, is_new] =
      known_columns_.try_emplace(uint64_t{model::index_of(value.counter)} << 40 ^ value.instance);
  if (is_new) {
    std::string name(catalog[catalog[value.counter].name]);
    if (kept_by_channel_.contains(name)) name += fmt::format("[{}]", value.instance);
    known->second = columns_.try_emplace(name, columns_.size()).first->second;
  }
  return known->second;
}

void PassResults::write_counters(const std::string& path, DispatchNumbers& numbers,
                                 bool with_operators) {
  const auto order = [this](const model::Kernel& kernel) {
    const model::ProcessId id = catalog[kernel.device].process;
    return std::tuple(catalog[id].rank, catalog[id].start, id, kernel.dispatch);
  };
  std::sort(kernels_.begin(), kernels_.end(),
            [&](const model::Kernel& a, const model::Kernel& b) { return order(a) < order(b); });
  std::vector<std::pair<std::string, size_t>> columns;
  columns.reserve(columns_.size());
  for (const auto& [name, column] : columns_)
    columns.emplace_back("," + csv_cells(name) + ",", column);

  OutputFile file(path);
  file.write(fmt::format("{}{}\n", kHeader, with_operators ? ",Operator" : ""));
  for (const model::Kernel& kernel : kernels_) {
    const auto values = values_.find({kernel.device, kernel.dispatch});
    if (values == values_.end()) continue;
    const DispatchKey key = key_of(catalog, kernel);
    const model::Symbol& symbol = catalog[kernel.symbol];
    const std::string before =
        csv_cells(key.gpu, catalog[catalog[catalog[kernel.device].process].guid],
                  kernel.correlation, numbers.next(key), key.grid, key.workgroup, key.shared_bytes,
                  kernel.private_bytes, symbol.vector_registers, symbol.accumulation_registers,
                  symbol.scalar_registers, key.kernel, kernel.start, kernel.end, symbol.number);
    const std::string after =
        with_operators ? csv_cells("", catalog.path(kernel.caller)) + "\n" : "\n";
    for (const auto& [name, column] : columns) {
      if (column >= values->second.size() || std::isnan(values->second[column])) continue;
      file.write(before);
      file.write(name);
      file.write(formats::format_real(values->second[column]));
      file.write(after);
    }
  }
  file.commit();
}

}  // namespace waveprof::launch
