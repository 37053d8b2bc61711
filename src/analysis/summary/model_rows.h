#pragma once

#include "analysis/summary/gpu_rows.h"
#include "model/result_table.h"
#include "trace/arguments.h"

namespace waveprof::analysis {

class WorkLog;

// An operator's row with only what tells it from others.
WorkRow operator_row(std::string_view name, const trace::Arguments& arguments);

// `log` must be finished. Merging puts the rows in order.
ModelRows model_rows(const WorkLog& log);

// They refer to `rows`.
std::vector<model::ResultTable> model_tables(const ModelRows& rows);

}  // namespace waveprof::analysis
