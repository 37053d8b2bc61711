#pragma once

#include "formats/io/sqlite.h"
#include "trace/sql/table_rows.h"

namespace waveprof::trace {

// Lets statements read the rows under this name, unless the database has a table or view of that
// name. Nothing is written, so the database may be read-only. A join on equal values of any columns
// takes linear time.
void add_virtual_table(Database& database, const std::string& name, TableMaker make_rows);

}  // namespace waveprof::trace
