#pragma once

#include <optional>

#include "formats/io/sqlite.h"
#include "model/result_table.h"
#include "trace/links.h"
#include "trace/merge.h"
#include "trace/sql/rocpd_tables.h"

namespace waveprof::trace {

// SQL over the rocpd views of any inputs, the store's links, and the results of analysis. What a
// statement creates is temporary, and the inputs cannot be changed.
class Query {
 public:
  // Gives the summary's tables and the findings, which must last as long as the query.
  using Analysis = std::function<std::vector<ResultTable>(Store& store)>;

  // `all_sql` is what start() will be given, and decides how the inputs are best read.
  Query(Recording& recording, std::string_view all_sql, Analysis analysis);

  // Runs every statement but the last, whose rows next_row() then gives. Returns false if there is
  // nothing but blanks and comments.
  bool start(std::string_view sql);
  std::vector<std::string> columns() const;
  bool next_row(ResultRow& row);

  // Of the inputs that were read into the model, for its losses and notes.
  const Catalog& catalog() const { return store_.catalog; }

 private:
  Database open_database(std::string_view all_sql);
  void prepare(std::string_view sql);
  std::vector<std::string> view_names() const;
  Store& whole_store();
  std::optional<ResultTable> own_table(std::string_view name);

  Recording& recording_;
  RocpdInputs inputs_;
  Analysis analysis_;
  Store store_;  // of the inputs that are not rocpd databases
  // These three are made when a statement first needs them.
  std::optional<Store> store_with_databases_;
  std::optional<Links> links_;
  std::vector<ResultTable> results_;
  std::vector<ProcessTrace> processes_;
  RocpdTables rocpd_;
  Database database_;
  std::optional<Statement> statement_;
};

}  // namespace waveprof::trace
