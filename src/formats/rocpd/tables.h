// The tables that each process has in a rocpd database, and the rows that go in them. The writer
// copies these to a file, and `query` reads them where they are.
#pragma once

#include <span>

#include "formats/rocpd/process_rows.h"
#include "formats/rocpd/sql_table.h"

namespace waveprof::formats {

using RocpdTable = SqlTable<ProcessRows>;

// Each starts with an id, which is unique within the process and grows from row to row.
std::span<const RocpdTable> rocpd_tables();

// The rest is for the files that declare the tables.

std::vector<RocpdTable> description_tables();  // of the process, its devices and its code
std::vector<RocpdTable> event_tables();
std::vector<RocpdTable> waveprof_tables();  // what AMD's schema has no place for

using RocpdColumns = std::vector<RocpdTable::Column>;
RocpdColumns guid_column();
RocpdColumns owner_columns();  // guid, nid and pid

// The rows of a table, from a list that the process has or that its trace has.
template <auto list>
constexpr auto rows_of = [](ProcessRows& process) -> const auto& { return (process.*list)(); };
template <auto list>
constexpr auto events_of = [](ProcessRows& process) { return process.trace.*list; };

// Getters that several tables use.
constexpr auto tid_of = [](const auto& row, ProcessRows& process) {
  return process.catalog[row.thread].tid;
};
constexpr auto agent_of = [](const auto& row, ProcessRows& process) {
  return process.agent_id(row.device);
};
constexpr auto itself = [](auto value) { return value; };

}  // namespace waveprof::formats
