// The parts of the report lead to one another through subjects. A subject is the name of a kernel,
// operator, module, line, function or process, as the summary's tables have it. Where rows share a
// name, what tells them apart follows it, after tabs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.h"
#include "model/result_table.h"
#include "trace/arguments.h"

namespace waveprof::analysis {

// "" for a row that has no name.
std::string subject_of_row(const model::ResultTable& table, size_t row);
std::string subject_of_operator(std::string_view name, const trace::Arguments& arguments);
std::string subject_of_function(const model::Catalog& catalog, const model::Frame& frame);
// The process itself, and its rank if it has one.
std::vector<std::string> subjects_of_process(const model::Catalog& catalog, model::ProcessId id);

}  // namespace waveprof::analysis
