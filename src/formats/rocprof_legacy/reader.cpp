#include "formats/rocprof_legacy/reader.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/progress.h"
#include "formats/rocprof_csv/reader.h"

namespace waveprof::formats {
namespace {

// Hands out columns by any of their names. Those that nobody asked for are counters.
class ColumnNames {
 public:
  explicit ColumnNames(std::vector<std::string> names)
      : names_(std::move(names)), taken_(names_.size()) {}

  // `aliases` has blanks between them.
  int take(std::string_view aliases) {
    int column = CsvFile::kAbsent;
    for (const std::string_view alias : split(aliases, " ")) {
      for (size_t i = 0; i < names_.size(); ++i) {
        if (to_lower(names_[i]) != alias) continue;
        if (column == CsvFile::kAbsent) column = static_cast<int>(i);
        taken_[i] = true;
      }
    }
    return column;
  }

  std::vector<std::pair<int, std::string>> rest() const {
    std::vector<std::pair<int, std::string>> columns;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (!taken_[i] && !names_[i].empty()) columns.emplace_back(i, names_[i]);
    }
    return columns;
  }

 private:
  std::vector<std::string> names_;
  std::vector<bool> taken_;
};

struct Columns {
  ColumnNames names;
  int name = names.take("kernelname kernel_name name");
  int start = names.take("beginns start_timestamp");
  int end = names.take("endns end_timestamp");
  int dispatch = names.take("index dispatch_id");
  int correlation = names.take("correlation_id");
  int gpu = names.take("gpu-id gpu_id dev-id");
  int queue = names.take("queue-id queue_id");
  int pid = names.take("pid proc-id");
  int tid = names.take("tid");
  int grid = names.take("grd grid_size");
  int workgroup = names.take("wgr workgroup_size");
  int shared = names.take("lds lds_per_workgroup");
  int scratch = names.take("scr scratch_per_workitem");
  int vector = names.take("arch_vgpr vgpr");
  int accumulation = names.take("accum_vgpr");
  int scalar = names.take("sgpr");
  int unused = names.take(
      "queue-index queue_index fbar sig obj wave_size dispatchns completens durationns kernel_id "
      "node data __section __lane");
  std::vector<std::pair<int, std::string>> counters = names.rest();
};

// A database's row, read as a CSV file's is.
struct DatabaseRow {
  const Statement& statement;

  // Text keeps the quotes of the CSV file that the database was filled from.
  std::string_view text(int column) const {
    const std::string_view cell = column < 0 ? "" : statement.text(column);
    const bool quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
    return quoted ? cell.substr(1, cell.size() - 2) : cell;
  }
  uint64_t integer(int column) const { return statement.integer(column); }
  uint64_t integer_or(int column, uint64_t otherwise) const {
    return column < 0 ? otherwise : integer(column);
  }
};

CopyKind copy_kind_named(std::string_view name) {
  if (name == "CopyHostToDevice") return CopyKind::kHostToDevice;
  if (name == "CopyDeviceToHost") return CopyKind::kDeviceToHost;
  if (name == "CopyDeviceToDevice") return CopyKind::kDeviceToDevice;
  return name == "FillBuffer" ? CopyKind::kMemset : CopyKind::kUnknown;
}

bool has_rows(const Database& database, std::string_view table) {
  return database.has_table(table) &&
         Statement(database, "SELECT 1 FROM " + sql_name(table)).next();
}

class Reader {
 public:
  Reader(const std::string& path, Importer& importer)
      : path_(path), importer_(importer), catalog_(importer.catalog) {}

  void add_kernel(const auto& row, const Columns& columns) {
    ProcessIds& process = process_of(row, columns);
    Kernel kernel{};
    read_times(row, columns, kernel);
    kernel.dispatch = row.integer_or(columns.dispatch, kernel_count_++);
    kernel.correlation = row.integer_or(columns.correlation, 0);
    kernel.queue = row.integer_or(columns.queue, 0);
    set_launch_shape(kernel, {row.integer_or(columns.grid, 0)},
                     {row.integer_or(columns.workgroup, 0)});
    kernel.shared_bytes = row.integer_or(columns.shared, 0);
    kernel.private_bytes = row.integer_or(columns.scratch, 0);
    kernel.name = catalog_.intern(row.text(columns.name));
    kernel.device = process.device(row.integer_or(columns.gpu, 0));
    kernel.thread = process.thread(row.integer_or(columns.tid, 0));
    SymbolId& known = symbols_[uint64_t{index_of(process.id())} << 32 | index_of(kernel.name)];
    if (!is_set(known)) {
      Symbol symbol{0, process.id(), kernel.name, kernel.name};
      symbol.vector_registers = row.integer_or(columns.vector, 0);
      symbol.accumulation_registers = row.integer_or(columns.accumulation, 0);
      symbol.scalar_registers = row.integer_or(columns.scalar, 0);
      known = catalog_.add(symbol);
    }
    kernel.symbol = known;
    if (columns.counters.empty() && columns.start >= 0) return importer_.add(kernel);
    importer_.add_whatever_its_times(kernel);
    if (!importer_.wants<CounterValue>()) return;
    for (const auto& [column, name] : columns.counters) {
      const std::optional<double> value = counter_value(row, column);
      if (!value) continue;
      const CounterId counter = catalog_.add(Counter{kernel.device, catalog_.intern(name)});
      importer_.add(CounterValue{kernel.dispatch, *value, kernel.device, counter});
    }
  }

  void add_span(const DatabaseRow& row, const Columns& columns, Domain domain) {
    Span span{.thread = process_of(row, columns).thread(row.integer_or(columns.tid, 0)),
              .name = catalog_.intern(row.text(columns.name)),
              .domain = domain};
    read_times(row, columns, span);
    importer_.add(span);
  }

  void add_copy(const DatabaseRow& row, const Columns& columns) {
    Copy copy{.thread = process_of(row, columns).thread(row.integer_or(columns.tid, 0))};
    read_times(row, columns, copy);
    copy.kind = copy_kind_named(row.text(columns.name));
    importer_.add(copy);
  }

 private:
  static std::optional<double> counter_value(const DatabaseRow& row, int column) {
    return parse_real(row.text(column));
  }

  // A column of notes that someone added is no counter.
  static std::optional<double> counter_value(const CsvRows& row, int column) {
    const std::string_view cell = row.text(column);
    if (cell.empty() || cell.find_first_not_of("0123456789+-.,eE") != cell.npos) return {};
    return row.real(column);
  }

  static Time time(const DatabaseRow& row, int column) { return row.integer(column); }

  // rocprof-compute averages the times of its passes.
  static Time time(const CsvRows& row, int column) {
    const std::string_view cell = row.text(column);
    const size_t point = cell.find('.');
    const bool has_fraction =
        point > 3 && point < cell.size() && parse_unsigned(cell.substr(point + 1));
    const auto whole = has_fraction ? parse_unsigned(cell.substr(0, point)) : std::nullopt;
    return whole ? *whole : row.integer(column);
  }

  static void read_times(const auto& row, const Columns& columns, auto& event) {
    if (columns.start < 0 || columns.end < 0) return;
    event.start = time(row, columns.start);
    event.end = time(row, columns.end);
  }

  ProcessIds& process_of(const auto& row, const Columns& columns) {
    const auto pid = static_cast<uint32_t>(row.integer_or(columns.pid, 0));
    auto known = processes_.find(pid);
    if (known == processes_.end()) {
      known = processes_.try_emplace(pid, catalog_, process_of_run(catalog_, path_, pid)).first;
    }
    return known->second;
  }

  const std::string& path_;
  Importer& importer_;
  Catalog& catalog_;
  std::map<uint32_t, ProcessIds> processes_;
  NumberMap<SymbolId> symbols_;
  uint64_t kernel_count_ = 0;
};

}  // namespace

void read_legacy_csv(const std::string& path, Importer& importer) {
  CsvFile file(path, telling_columns());
  const Columns columns{ColumnNames(file.columns())};
  if (columns.name < 0) file.require("KernelName");
  if (columns.start < 0 && columns.end >= 0) file.require("BeginNs");
  if (columns.start >= 0 && columns.end < 0) file.require("EndNs");
  if (columns.start < 0) {
    importer.catalog.add_note(path + " has no timestamps, so its kernels have no durations");
  }
  Reader reader(path, importer);
  importer.promise(Promise::kAllSpans);
  Progress progress("reading " + file_name(path));
  file.for_each_row([&](const CsvRows& row) {
    reader.add_kernel(row, columns);
    progress.tick([&] { return file.share_read(); });
  });
  if (!file.rounding_note().empty()) importer.catalog.add_note(file.rounding_note());
  importer.promise(Promise::kEnd);
}

void read_legacy_database(const Database& database, Importer& importer) {
  Reader reader(database.name(), importer);
  const auto for_each_row = [&](std::string_view table, const auto& visit) {
    if (!database.has_table(table)) return;
    Statement statement(database, "SELECT * FROM " + sql_name(table));
    std::vector<std::string> names(statement.column_count());
    for (int i = 0; i < statement.column_count(); ++i) names[i] = statement.column_name(i);
    Columns columns{ColumnNames(names)};
    if (table == "OPS") columns.counters.clear();
    for (const DatabaseRow row{statement}; statement.next();) visit(row, columns);
  };
  constexpr std::pair<std::string_view, Domain> kSpanTables[] = {
      {"HIP", Domain::kHipRuntime}, {"HSA", Domain::kHsaCore}, {"rocTX", Domain::kRange}};
  for (const auto& table : kSpanTables) {
    for_each_row(table.first, [&](const DatabaseRow& row, const Columns& columns) {
      reader.add_span(row, columns, table.second);
    });
  }
  importer.promise(Promise::kAllSpans);
  // OPS has the kernels that HIP tracing saw. With HSA tracing or counters on, KERN has them too,
  // with more about each. Without those KERN is there, but empty.
  const bool has_kernel_table = has_rows(database, "KERN") || has_rows(database, "A");
  for (const std::string_view table : {"KERN", "A", "OPS"}) {
    if (table == "OPS" && has_kernel_table) continue;
    for_each_row(table, [&](const DatabaseRow& row, const Columns& columns) {
      reader.add_kernel(row, columns);
    });
  }
  for_each_row("COPY", [&](const DatabaseRow& row, const Columns& columns) {
    reader.add_copy(row, columns);
  });
  importer.promise(Promise::kEnd);
}

}  // namespace waveprof::formats
