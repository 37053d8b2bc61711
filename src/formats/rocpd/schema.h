// The layout of a rocpd database, schema 3.
//
// Each process has its own tables, named <table><suffix>. A view named <table> joins those of all
// processes, and the data views (kernels, regions, ...) are built on these. Tables that start with
// waveprof_ hold what the schema has no place for; AMD's tools ignore them.
#pragma once

#include <string>
#include <vector>

#include "formats/io/sqlite.h"

namespace waveprof::formats {

// Makes one process's tables, and returns their suffix.
std::string create_process_tables(Database& database, const std::string& guid);
// The views named after the tables. Processes may differ in their columns.
void create_union_views(Database& database);
// Those that the database lacks.
void create_data_views(Database& database);

// The suffixes of the processes' tables, in the order in which they were added.
std::vector<std::string> process_suffixes(const Database& database);

}  // namespace waveprof::formats
