// rocpd's tables and views over any inputs, without a database being written.
#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "formats/recognise.h"
#include "formats/rocpd/process_rows.h"
#include "formats/rocpd/schema.h"
#include "trace/sql/database_rows.h"

namespace waveprof::trace {

// Gathers processes. It must outlive the database that it is put in.
class RocpdTables {
 public:
  // Its tables keep every column, also those that the model has no place for.
  void add_database(const Input& input);
  void add(std::span<const ProcessTrace> traces);
  // How many processes were left out because they had been added before.
  size_t repeat_count() const { return repeat_count_; }

  void put_in(Database& database);
  // Adds a table that is not one of all processes, such as rocpd_region_<guid>, if there is one of
  // this name. These are added only when named, since SQLite is slow with many thousands of tables.
  bool put_one_in(Database& database, const std::string& name);

 private:
  struct Part {
    std::string suffix;
    TableMaker make_rows;
  };

  bool is_new(const std::string& guid);
  std::shared_ptr<TableRows> table(const std::string& name);
  std::string select_of(const DataView& view, Database& database);
  TableMaker single_table(const std::string& name) const;

  std::map<std::string, std::shared_ptr<TableRows>> tables_;  // those that have been used
  std::map<std::string, std::vector<Part>> parts_;  // by the table's name without a suffix
  std::unordered_set<std::string> guids_;
  std::deque<ProcessRows> processes_;
  DataViews views_;
  std::vector<DatabaseOpener> databases_;
  std::unordered_set<std::string> single_tables_;
  size_t repeat_count_ = 0;
};

}  // namespace waveprof::trace
