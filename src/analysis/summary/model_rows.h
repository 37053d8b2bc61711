#pragma once

#include "analysis/summary/gpu_rows.h"
#include "model/result_table.h"

namespace waveprof::analysis {

class WorkLog;

// `log` must be finished. Merging puts the rows in order.
ModelRows model_rows(const WorkLog& log);

// They refer to `rows`.
std::vector<model::ResultTable> model_tables(const ModelRows& rows);

}  // namespace waveprof::analysis
