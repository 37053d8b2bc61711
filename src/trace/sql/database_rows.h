#pragma once

#include "formats/io/sqlite.h"
#include "trace/sql/table_rows.h"

namespace waveprof::trace {

using DatabaseOpener = std::function<std::shared_ptr<const Database>()>;

// A table of another database, with every column that it has there. A column is read into memory
// when it is first used.
std::shared_ptr<TableRows> database_rows(DatabaseOpener open, std::string table);

}  // namespace waveprof::trace
