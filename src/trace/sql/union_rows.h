#pragma once

#include "trace/sql/table_rows.h"

namespace waveprof::trace {

// One rocpd table of several processes, as one table. It has the columns that any of them has. Its
// key is id and guid, if each part has its id as its key and a guid of its own.
std::shared_ptr<TableRows> union_rows(std::vector<std::shared_ptr<TableRows>> parts);

}  // namespace waveprof::trace
