// Reads the CSV files of counters. Blocks of rows are parsed on all threads, and added in order.
#include <bit>
#include <cmath>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/csv_reader.h"
#include "formats/workload/pass.h"

namespace waveprof::formats {
namespace {

constexpr std::string_view kKnownColumns[] = {"Kernel_Name", "KernelName"};
constexpr size_t kUsualBlockValues = 64 << 10;  // of a wide file
constexpr size_t kUsualBlockRows = 4 << 10;     // of a long one
constexpr size_t kRowsAhead = 64;

using Launch = std::array<double, kLaunchColumns.size()>;

// What a row says of its dispatch. The text lasts as long as the block.
struct RowHead {
  Dispatch dispatch;
  std::string_view kernel;
  std::string_view operator_path;
  Launch launch;
  double duration = kNoValue;
};

// The second name of a column is Omniperf's of 2022.
struct HeadColumns {
  explicit HeadColumns(const CsvFile& file)
      : id(file.find_any({"Dispatch_ID", "Index"})),
        kernel(file.find_any({"Kernel_Name", "KernelName"})),
        gpu(file.find_any({"GPU_ID", "gpu-id"})),
        start(file.find_any({"Start_Timestamp", "BeginNs"})),
        end(file.find_any({"End_Timestamp", "EndNs"})),
        operator_path(file.find("Operator")),
        launch{file.find_any({"Grid_Size", "grd"}),
               file.find_any({"Workgroup_Size", "wgr"}),
               file.find_any({"LDS_Per_Workgroup", "lds"}),
               file.find_any({"Scratch_Per_Workitem", "scr"}),
               file.find_any({"Arch_VGPR", "vgpr"}),
               file.find("Accum_VGPR"),
               file.find("SGPR")} {
    if (kernel == CsvFile::kAbsent) file.require("Kernel_Name");
    if (id == CsvFile::kAbsent) file.require("Dispatch_ID");
  }

  // Whole numbers keep all their bits. Joined files hold means, which have fractions.
  static long double time(const CsvRows& row, int column) {
    std::string_view text = row.text(column);
    if (text.ends_with(".0") || text.ends_with(",0")) text.remove_suffix(2);
    const auto whole = parse_unsigned(text);
    return whole ? static_cast<long double>(*whole) : row.real(column);
  }

  RowHead read(const CsvRows& row) const {
    RowHead head{{.id = row.integer(id), .gpu = row.integer_or(gpu, 0)},
                 row.text(kernel),
                 row.text(operator_path)};
    for (size_t i = 0; i < launch.size(); ++i) head.launch[i] = row.real(launch[i]);
    const long double start_time = time(row, start);
    head.duration = static_cast<double>(time(row, end) - start_time);
    if (start_time > 0 && start_time < 0x1p64) head.dispatch.start = start_time;
    return head;
  }

  int id, kernel, gpu, start, end, operator_path;
  std::array<int, kLaunchColumns.size()> launch;
};

// A joined file has some of these once for each pass, as obj_1, obj_2 and so on.
bool describes_dispatch(const std::string& column) {
  constexpr std::string_view kNames =
      " index dispatch_id kernelname kernel_name kernel_id correlation_id guid node gpu-id gpu_id "
      "queue-id queue_id queue-index queue_index pid tid grd grid_size wgr workgroup_size lds "
      "lds_per_workgroup scr scratch_per_workitem vgpr arch_vgpr accum_vgpr sgpr wave_size fbar "
      "sig obj xcc_index dispatchns beginns endns completens durationns duration start_timestamp "
      "end_timestamp operator ";
  std::string name = to_lower(column);
  const size_t last_word = name.rfind('_');
  if (last_word != name.npos && parse_unsigned(name.substr(last_word + 1))) name.erase(last_word);
  return kNames.find(" " + name + " ") != kNames.npos;
}

class PassBuilder {
 public:
  explicit PassBuilder(Pass& pass)
      : table_(pass.dispatches), kernels_(table_.kernel_names), operators_(table_.operator_paths) {}

  void use_columns(const HeadColumns& columns) {
    for (size_t i = 0; i < launch_.size(); ++i) {
      if (columns.launch[i] == CsvFile::kAbsent) continue;
      launch_[i] = &table_.columns[std::string(kLaunchColumns[i])];
    }
  }

  uint32_t kernel(std::string_view name) { return kernels_(name); }

  uint32_t add_row(const RowHead& head) {
    const size_t row = table_.rows.size();
    Dispatch& dispatch = table_.rows.emplace_back(head.dispatch);
    dispatch.kernel = kernels_(head.kernel);
    dispatch.operator_path = operators_(head.operator_path);
    for (size_t i = 0; i < launch_.size(); ++i) {
      if (launch_[i] == nullptr) continue;
      launch_[i]->resize(row, kNoValue);
      launch_[i]->push_back(head.launch[i]);
    }
    return row;
  }

 private:
  Dispatches& table_;
  NameIndex kernels_;
  NameIndex operators_;
  std::array<Column*, kLaunchColumns.size()> launch_{};
};

class WideReader {
 public:
  WideReader(CsvFile& file, const CounterMatcher& matcher, Pass& pass)
      : file_(file), heads_(file), pass_(pass), builder_(pass) {
    builder_.use_columns(heads_);
    choose_counters(matcher);
  }

  void read() {
    file_.parse_in_parallel([this](CsvRows& rows) -> CsvFile::Delivery {
      auto block = std::make_shared<Block>();
      while (rows.next()) {
        block->heads.push_back(heads_.read(rows));
        read_values(rows, *block);
      }
      return [this, block] { add(*block); };
    });
  }

 private:
  struct Block {
    std::vector<RowHead> heads;
    std::vector<double> values;      // row by row
    std::vector<uint64_t> any_bits;  // of each column's values
  };

  void read_values(const CsvRows& row, Block& block) const {
    const size_t count = sources_.size();
    if (block.values.empty()) block.values.reserve(kUsualBlockValues);
    block.values.resize(block.values.size() + count);
    block.any_bits.resize(count);
    double* const values = block.values.data() + block.values.size() - count;
    for (size_t i = 0; i < count; ++i) {
      values[i] = row.raw(sources_[i]) == "0" ? 0 : row.real(sources_[i]);
      block.any_bits[i] |= std::bit_cast<uint64_t>(values[i]);
    }
  }

  // One counter holds whatever was accumulated, and the file is named after it.
  std::string true_name(const std::string& column) const {
    const std::string file = file_name(file_.path());
    if (to_upper(column) != "SQ_ACCUM_PREV_HIRES" || file.starts_with("pmc_perf")) return column;
    return file.substr(0, file.find('.')) + "_ACCUM";
  }

  void choose_counters(const CounterMatcher& matcher) {
    std::set<std::string> present;
    for (const std::string& column : file_.columns()) present.insert(to_upper(column));
    for (size_t i = 0; i < file_.columns().size(); ++i) {
      const std::string& column = file_.columns()[i];
      if (matcher.keeps_all() && describes_dispatch(column)) continue;
      const bool has_sum = present.contains(to_upper(column.substr(0, column.find('['))) + "_SUM");
      const std::string name = matcher.match(true_name(column), has_sum);
      if (name.empty() || pass_.dispatches.columns.contains(name)) continue;
      sources_.push_back(static_cast<int>(i));
      targets_.push_back(&pass_.dispatches.columns[name]);
    }
  }

  void add(const Block& block) {
    for (const RowHead& head : block.heads) {
      pass_.timings.push_back({builder_.add_row(head), 1, head.duration});
    }
    const size_t total = pass_.dispatches.rows.size();
    const size_t count = block.heads.size();
    if (count == 0) return;
    // Room that is never written to costs no memory, and growing would copy every column.
    const auto room = static_cast<size_t>(2.0 * total / std::max(file_.share_read(), 1e-5));
    for (size_t i = 0; i < targets_.size(); ++i) {
      Column& column = *targets_[i];
      if (column.capacity() < total) column.reserve(room);
      column.resize(total);
      if (block.any_bits[i] == 0) continue;
      double* const added = column.data() + total - count;
      for (size_t row = 0; row < count; ++row) added[row] = block.values[row * targets_.size() + i];
    }
  }

  CsvFile& file_;
  const HeadColumns heads_;
  Pass& pass_;
  PassBuilder builder_;
  std::vector<int> sources_;
  std::vector<Column*> targets_;
};

class LongReader {
 public:
  LongReader(const CounterMatcher& matcher, Pass& pass)
      : matcher_(matcher), pass_(pass), builder_(pass), counter_index_(counter_names_) {}

  void read(CsvFile& file) {
    const HeadColumns heads(file);
    const int name = file.require("Counter_Name");
    const int value = file.require("Counter_Value");
    // Nearly all of a row says again what the row before said of the dispatch.
    const size_t head_cells = 1 + std::max({heads.id, heads.start, heads.end, heads.kernel});
    builder_.use_columns(heads);
    file.parse_in_parallel([&](CsvRows& rows) -> CsvFile::Delivery {
      auto block = std::make_shared<Block>();
      block->values.reserve(kUsualBlockRows);
      std::array<std::string_view, 4> before;
      while (rows.next(head_cells)) {
        if (!rows.repeats()) {
          const std::array now = {rows.raw(heads.id), rows.raw(heads.start), rows.raw(heads.end),
                                  rows.raw(heads.kernel)};
          if (block->runs.empty() || now != before) block->runs.push_back({heads.read(rows)});
          before = now;
        }
        ++block->runs.back().length;
        block->values.emplace_back(rows.text(name), rows.real(value));
      }
      return [this, block] { add(*block); };
    });
  }

 private:
  // Consecutive rows about one dispatch in one pass.
  struct Run {
    RowHead head;
    uint32_t length = 0;
  };
  struct Block {
    std::vector<Run> runs;
    std::vector<std::pair<std::string_view, double>> values;
  };
  struct Counter {
    Column* column;  // null if it is not wanted
    uint64_t hash;
    uint32_t successor;  // the counter that followed it last time, as it usually does again
  };

  const Counter& counter(std::string_view name) {
    uint32_t index = counters_.empty() ? 0 : counters_[previous_].successor;
    if (counters_.empty() || counter_names_[index] != name) index = counter_index_(name);
    if (index == counters_.size()) {
      const std::string kept = matcher_.match(name);
      counters_.push_back({kept.empty() ? nullptr : &pass_.dispatches.columns[kept],
                           std::hash<std::string_view>()(name), 0});
    }
    // Threads take turns here, so a needless write would move the memory between their caches.
    if (counters_[previous_].successor != index) counters_[previous_].successor = index;
    previous_ = index;
    return counters_[index];
  }

  uint32_t row_of(const RowHead& head) {
    const auto size = [&](size_t i) { return std::isnan(head.launch[i]) ? 0 : head.launch[i]; };
    const auto [place, is_new] = rows_.try_emplace(
        {head.dispatch.id, builder_.kernel(head.kernel), size(0), size(1), size(2)});
    if (is_new) {
      place->second = builder_.add_row(head);
      pass_.counter_sets.push_back(0);
    }
    return place->second;
  }

  void add(const Block& block) {
    const auto* value = block.values.data();
    for (const Run& run : block.runs) {
      const uint32_t row = row_of(run.head);
      pass_.timings.push_back({row, run.length, run.head.duration});
      for (const auto* const end = value + run.length; value != end; ++value) {
        const Counter& known = counter(value->first);
        pass_.counter_sets[row] += known.hash;
        if (known.column == nullptr) continue;
        if (known.column->size() <= row) known.column->resize(row + kRowsAhead, kNoValue);
        (*known.column)[row] = value->second;
      }
    }
  }

  const CounterMatcher& matcher_;
  Pass& pass_;
  PassBuilder builder_;
  std::vector<std::string> counter_names_;
  NameIndex counter_index_;
  std::vector<Counter> counters_;
  uint32_t previous_ = 0;
  // By dispatch id, kernel, grid, workgroup and LDS size.
  std::map<std::tuple<uint64_t, uint32_t, double, double, double>, uint32_t> rows_;
};

}  // namespace

Pass read_pass(const std::vector<std::string>& paths, const CounterMatcher& matcher) {
  Pass pass{.name = file_name(paths.front())};
  LongReader long_reader(matcher, pass);
  for (const std::string& path : paths) {
    CsvFile file(path, kKnownColumns);
    pass.is_long = paths.size() > 1 || file.has("Counter_Name");
    if (pass.is_long) {
      long_reader.read(file);
    } else {
      WideReader(file, matcher, pass).read();
    }
  }
  for (auto& [name, column] : pass.dispatches.columns) {
    column.resize(pass.dispatches.rows.size(), kNoValue);
  }
  matcher.name_level_counters(pass);
  return pass;
}

}  // namespace waveprof::formats
