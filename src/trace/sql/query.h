#pragma once

#include <optional>

#include "formats/io/sqlite.h"
#include "model/result_table.h"
#include "trace/open.h"

namespace waveprof::trace {

// Writes the inputs as one rocpd database. Those that are databases keep every column and table,
// unless the selection changes them.
void merge_inputs(Recording& recording, const std::string& path);

// SQL over the rocpd views of any inputs. What a statement creates is temporary, and the inputs
// cannot be changed.
class Query {
 public:
  Query(Recording& recording);

  // Runs every statement but the last, whose rows next_row() then gives.
  void start(std::string_view sql);
  std::vector<std::string> columns() const;
  bool next_row(ResultRow& row);

 private:
  void prepare(std::string_view sql);

  TemporaryFolder folder_;
  Database database_;
  std::optional<Statement> statement_;
};

}  // namespace waveprof::trace
