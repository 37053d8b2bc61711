#pragma once

#include <optional>

#include "formats/io/sqlite.h"
#include "model/result_table.h"
#include "trace/merge.h"
#include "trace/sql/rocpd_tables.h"

namespace waveprof::trace {

// SQL over the rocpd views of any inputs. What a statement creates is temporary, and the inputs
// cannot be changed.
class Query {
 public:
  explicit Query(Recording& recording);

  // Runs every statement but the last, whose rows next_row() then gives. Returns false if there is
  // nothing but blanks and comments.
  bool start(std::string_view sql);
  std::vector<std::string> columns() const;
  bool next_row(ResultRow& row);

  // Of the inputs that were read into the model, for its losses and notes.
  const Catalog& catalog() const { return store_.catalog; }

 private:
  Database open_database();
  void prepare(std::string_view sql);
  std::vector<std::string> view_names() const;

  Recording& recording_;
  RocpdInputs inputs_;
  Store store_;
  std::vector<ProcessTrace> processes_;
  RocpdTables rocpd_;
  Database database_;
  std::optional<Statement> statement_;
};

}  // namespace waveprof::trace
