#include "report/metrics/analysis_database.h"

#include <fmt/core.h>

#include <cmath>

#include "base/files.h"
#include "base/json_writer.h"
#include "formats/io/csv_writer.h"
#include "formats/io/sqlite.h"
#include "report/metrics/analysis_schema.h"

namespace waveprof::report {
namespace {

using formats::Database;
using formats::Statement;
using metrics::Study;

std::string json_object(const std::function<void(JsonWriter&)>& write_fields) {
  return json_text([&](JsonWriter& json) {
    json.begin_object();
    write_fields(json);
    json.end_object();
  });
}

// SQLite stores NaN as NULL, which is what a missing value should be.
class WorkloadWriter {
 public:
  WorkloadWriter(Database& database, const metrics::Results& results)
      : database_(database), results_(results), study_(*results.study) {}

  void write() {
    write_workload();
    write_dispatches();
    if (study_.has_metrics()) write_metrics();
    for (const metrics::KernelHotspots& kernel : results_.hotspots) {
      const metrics::TopKernel* timed = study_.find_kernel(kernel.name);
      const int64_t id = kernel_id(timed != nullptr ? timed->stored_name : kernel.name);
      for (const auto& instruction : kernel.instructions) write_samples(id, instruction);
    }
  }

 private:
  // Runs an INSERT, and gives the id that it returns.
  int64_t insert(std::string_view sql, const auto&... values) {
    Statement statement(database_, sql);
    statement.with(values...).next();
    return statement.integer(0);
  }

  int64_t kernel_id(const std::string& name) {
    int64_t& id = kernel_ids_[name];
    if (id == 0)
      id = insert("INSERT INTO compute_kernel VALUES (NULL, ?, ?) RETURNING rowid", id_, name);
    return id;
  }

  void write_workload() {
    const formats::Workload& workload = study_.workload;
    const std::string system = json_object([&](JsonWriter& json) {
      for (const auto& [name, text] : workload.system.entries) {
        if (!study_.facts.contains(name)) json.field(name, text);
      }
      for (const auto& [name, number] : study_.facts) {
        if (!workload.system.get(name).empty() || study_.filled_facts.contains(name))
          json.field(name, number);
      }
    });
    const std::string ceilings = json_object([&](JsonWriter& json) {
      for (const auto& [name, number] : workload.ceilings) json.field(name, number);
    });
    const std::string options = json_object([&](JsonWriter& json) {
      json.field("iteration_multiplexing", workload.options.multiplexing);
      json.key("filter_blocks").values(workload.options.blocks);
    });
    const std::string path = absolute_path(workload.path);
    id_ = insert("INSERT INTO compute_workload VALUES (NULL, ?, ?, ?, ?, ?) RETURNING rowid",
                 file_name(parent_folder(path)), file_name(path), system, ceilings, options);
  }

  void write_dispatches() {
    const formats::Dispatches& table = study_.workload.dispatches;
    const formats::Column* durations = table.find(formats::kDurationColumn);
    Statement add(database_, "INSERT INTO compute_dispatch VALUES (NULL, ?, ?, ?, ?, ?)");
    for (const metrics::TopKernel& kernel : study_.kernels) {
      if (!kernel.selected) continue;
      const int64_t id = kernel_id(kernel.stored_name);
      for (const uint32_t row : kernel.rows) {
        const formats::Dispatch& dispatch = table.rows[row];
        std::optional<uint64_t> end;
        if (durations != nullptr && !std::isnan((*durations)[row])) {
          end = dispatch.start + std::llround((*durations)[row]);
        }
        add.run(id, dispatch.id, dispatch.gpu, dispatch.start, end);
      }
    }
  }

  void write_metrics() {
    std::vector<double> values;
    for (const metrics::TableValues& table : results_.tables) {
      for (const metrics::Line& line : table.lines) {
        const int64_t metric = insert(
            "INSERT INTO compute_metric_definition VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) "
            "RETURNING rowid",
            id_, line.label, line.id, line.metric->about, table.block->title, table.table->title,
            line.unit, line.metric->name);
        for (size_t i = 0; i < line.cells.size(); ++i) {
          cells_.emplace_back(metric, table.columns[i]);
          values.push_back(line.cells[i].value);
        }
      }
    }
    write_values("workload", id_, values);
    for (const auto& [kernel, own_values] : results_.by_kernel)
      write_values("kernel", kernel_id(study_.kernels[kernel].stored_name), own_values);
    const metrics::Overview& overview = *results_.overview;
    write_roofline("workload", id_, overview.all.roofline, overview);
    for (const metrics::KernelVerdict& kernel : overview.kernels) {
      write_roofline("kernel", kernel_id(study_.kernels[kernel.id].stored_name), kernel.roofline,
                     overview);
    }
  }

  void write_values(std::string_view owner, int64_t owner_id, std::span<const double> values) {
    Statement add(
        database_,
        fmt::format("INSERT INTO compute_{}_metric_value VALUES (NULL, ?, ?, ?, ?)", owner));
    for (size_t i = 0; i < cells_.size(); ++i)
      add.run(cells_[i].first, owner_id, cells_[i].second, values[i]);
  }

  // The columns are named after data, but hold GFLOP/s and intensities.
  void write_roofline(std::string_view owner, int64_t owner_id, const metrics::RooflinePoint& point,
                      const metrics::Overview& overview) {
    if (std::isnan(point.gflops)) return;
    const auto at = [&](std::string_view level) -> double {
      for (size_t i = 0; i < point.intensities.size(); ++i) {
        if (overview.memory_ceilings[i].label == level) return point.intensities[i];
      }
      return NAN;
    };
    Statement(database_,
              fmt::format("INSERT INTO compute_{}_roofline_data VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                          owner))
        .run(owner_id, point.gflops, at("L0"), at("L1"), at("L2"), point.intensities[0], at("LDS"));
  }

  void write_samples(int64_t kernel, const metrics::InstructionHotspot& instruction) {
    const int64_t code = insert(
        "INSERT INTO compute_code_object_store (workload_id, code_object_id) VALUES (?, ?) "
        "ON CONFLICT DO UPDATE SET pid = pid RETURNING rowid",
        id_, instruction.code_object);
    const int64_t line =
        insert("INSERT INTO compute_instruction_line VALUES (NULL, ?, ?, ?, ?, ?) RETURNING rowid",
               code, kernel, instruction.offset, instruction.source, instruction.text);
    const metrics::SampleCounts& counts = instruction.samples;
    const auto if_known = [&](uint64_t count) {
      return counts.issued + counts.stalled > 0 ? std::optional(count) : std::nullopt;
    };
    const int64_t state =
        insert("INSERT INTO compute_pc_sample_state VALUES (NULL, ?, ?, ?, ?) RETURNING rowid",
               line, counts.total, if_known(counts.issued), if_known(counts.stalled));
    for (const auto& [reason, count] : counts.stall_reasons) {
      const int64_t type = insert(
          "INSERT INTO compute_pc_sample_stall_reason_type VALUES (NULL, ?) "
          "ON CONFLICT DO UPDATE SET text = text RETURNING rowid",
          reason);
      insert("INSERT INTO compute_pc_sample_stall_reason VALUES (NULL, ?, ?, ?) RETURNING rowid",
             state, type, count);
    }
  }

  Database& database_;
  const metrics::Results& results_;
  const Study& study_;
  int64_t id_ = 0;
  std::map<std::string, int64_t> kernel_ids_;
  std::vector<std::pair<int64_t, std::string_view>> cells_;  // the metric and column of each
};

void fill(Database& database, std::span<const metrics::Results> results) {
  database.execute("BEGIN");
  database.execute(kAnalysisSchema);
  for (const metrics::Results& each : results) WorkloadWriter(database, each).write();
  database.execute("COMMIT");
}

void export_view(const Database& database, std::string_view view, const std::string& path) {
  OutputFile file(path);
  formats::CsvWriter csv([&](std::string_view row) { file.write(row); });
  Statement rows(database, fmt::format("SELECT * FROM compute_{}_view", view));
  for (int i = 0; i < rows.column_count(); ++i) csv.cell(rows.column_name(i));
  csv.end_row();
  while (rows.next()) {
    for (int i = 0; i < rows.column_count(); ++i) {
      if (rows.type(i) == Statement::Type::kReal) {
        csv.cell(rows.real(i));
      } else if (rows.type(i) == Statement::Type::kText) {
        csv.cell(rows.text(i));
      } else {
        csv.raw(rows.text(i));
      }
    }
    csv.end_row();
  }
  file.commit();
}

}  // namespace

void write_analysis_database(std::span<const metrics::Results> results, const std::string& path) {
  OutputFile file(path);
  {
    Database database(file.staging_path(), Database::Mode::kWrite, path);
    fill(database, results);
  }
  file.commit();
}

void write_analysis_csv(std::span<const metrics::Results> results, const std::string& folder) {
  Database database("", Database::Mode::kWrite, folder);
  fill(database, results);
  for (const char* view : kAnalysisViews) {
    export_view(database, view, join_path(folder, fmt::format("{}.csv", view)));
  }
}

}  // namespace waveprof::report
