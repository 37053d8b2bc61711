#include "formats/workload/results_writer.h"

#include <fmt/core.h>

#include "base/files.h"
#include "formats/io/csv_writer.h"

namespace waveprof::formats {
namespace {

constexpr std::string_view kHeader =
    "GPU_ID,GUID,Correlation_Id,Dispatch_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,"
    "Scratch_Per_Workitem,Arch_VGPR,Accum_VGPR,SGPR,Kernel_Name,Start_Timestamp,End_Timestamp,"
    "Kernel_ID,Counter_Name,Counter_Value";

// The cells as CSV, without the line's end.
std::string csv_cells(const auto&... cells) {
  std::string text;
  CsvWriter([&text](std::string_view row) { text = row; }).row(cells...);
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

std::string describe(const Dispatch& dispatch, const model::Catalog& catalog,
                     const model::Kernel& kernel) {
  const model::Symbol& symbol = catalog[kernel.symbol];
  return csv_cells(dispatch.gpu, catalog[catalog[catalog[kernel.device].process].guid],
                   kernel.correlation, dispatch.id, kernel.grid_x * kernel.grid_y * kernel.grid_z,
                   uint64_t{kernel.workgroup.x} * kernel.workgroup.y * kernel.workgroup.z,
                   kernel.shared_bytes, kernel.private_bytes, symbol.vector_registers,
                   symbol.accumulation_registers, symbol.scalar_registers, catalog[kernel.name],
                   kernel.start, kernel.end, symbol.number);
}

}  // namespace

void write_pass_results(const std::string& path, const Dispatches& pass,
                        const model::Catalog& catalog, std::span<const model::Kernel> kernels,
                        bool with_operators) {
  std::vector<std::pair<std::string, const Column*>> counters;
  for (const auto& [name, column] : pass.columns) {
    if (!is_dispatch_column(name)) counters.emplace_back("," + csv_cells(name) + ",", &column);
  }
  OutputFile file(path);
  file.write(fmt::format("{}{}\n", kHeader, with_operators ? ",Operator" : ""));
  for (size_t row = 0; row < pass.rows.size(); ++row) {
    const Dispatch& dispatch = pass.rows[row];
    const std::string before = describe(dispatch, catalog, kernels[dispatch.origin]);
    const std::string after =
        with_operators ? csv_cells("", pass.operator_paths[dispatch.operator_path]) + "\n" : "\n";
    for (const auto& [name, column] : counters) {
      if (std::isnan((*column)[row])) continue;
      file.write(before);
      file.write(name);
      file.write(format_real((*column)[row]));
      file.write(after);
    }
  }
  file.commit();
}

}  // namespace waveprof::formats
