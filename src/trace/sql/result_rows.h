#pragma once

#include "model/result_table.h"
#include "trace/sql/table_rows.h"

namespace waveprof::trace {

// The columns of a declared table that programs get. If the first is called id, it must grow from
// row to row.
std::shared_ptr<TableRows> result_rows(ResultTable table);

}  // namespace waveprof::trace
