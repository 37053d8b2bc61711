// A data view's table together with the rows that it refers to, as one wide table.
//
// SQLite can start a join from either end only if it can turn the view's LEFT JOINs into plain
// ones, and it never does that for virtual tables. `kernels JOIN regions USING (stack_id)` would
// compare every row with every other. So the references are followed here, and SQLite sees no join.
#pragma once

#include "formats/rocpd/views.h"
#include "trace/sql/table_rows.h"

namespace waveprof::trace {

using TableFinder = std::function<std::shared_ptr<TableRows>(std::string_view name)>;

std::shared_ptr<TableRows> view_rows(const DataView& view, const TableFinder& find_table);

// The same view over that wide table, which has this name.
DataView over_view_rows(const DataView& view, std::string table);

}  // namespace waveprof::trace
