#include <fmt/core.h>

#include "formats/amd/statistics.h"
#include "formats/rocprof_csv/file_set.h"
#include "formats/rocprof_csv/writer.h"

namespace waveprof::formats {
namespace {

std::string format_statistic(double value) {
  return value > 0.01 ? fmt::format("{:.6f}", value) : fmt::format("{:.8e}", value);
}

std::string format_percentage(double value) {
  if (value >= 1) return fmt::format("{:.2f}", value);
  return value > 0.01 ? fmt::format("{:.4f}", value) : fmt::format("{:.3e}", value);
}

void write_table(CsvFileSet& files, std::string_view name, const DurationTable& table) {
  for (const NamedDurations& row : table.rows) {
    CsvWriter& csv = files.open(fmt::format("{}_stats", name), [] {
      return "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev";
    });
    csv.cell(row.name).cell(row.calls).cell(row.total).raw(format_statistic(row.mean()));
    csv.raw(format_percentage(row.percent_of(table.all))).cell(row.min).cell(row.max);
    csv.raw(format_statistic(row.deviation())).end_row();
  }
}

}  // namespace

std::vector<std::string> write_statistics_csv(const ProcessTrace& trace,
                                              const std::string& prefix) {
  const Statistics statistics(trace);
  CsvFileSet files(prefix);
  for (size_t i = 0; i < kGroupCount; ++i) {
    const auto group = static_cast<Group>(i);
    write_table(files, names_of(group).file, statistics.table_of(group));
  }
  write_table(files, "domain", statistics.table_of_groups());
  return files.commit();
}

}  // namespace waveprof::formats
