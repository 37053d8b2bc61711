// The store's links as tables. docs/linking.md lists their columns.
#pragma once

#include "model/result_table.h"
#include "trace/links.h"

namespace waveprof::trace {

std::vector<std::string> link_table_names();
// `name` is one of those. The table refers to the store and the links.
ResultTable link_table(std::string_view name, const Store& store, Links& links);

}  // namespace waveprof::trace
