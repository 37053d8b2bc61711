// One process's tables while they are being read: the model's ids for the database's.
#pragma once

#include <string>

#include "formats/importer.h"
#include "formats/io/progress.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {

// Takes the columns of a result row from left to right.
class Cells {
 public:
  explicit Cells(const Statement& row) : row_(row) {}

  uint64_t integer() { return row_.integer(next_++); }
  uint32_t narrow() { return static_cast<uint32_t>(integer()); }
  double real() { return row_.real(next_++); }
  std::string_view text() { return row_.text(next_++); }
  bool next_is_null() const { return row_.is_null(next_); }

 private:
  const Statement& row_;
  int next_ = 0;
};

class ProcessInput {
 public:
  ProcessInput(const Database& database, std::string suffix, std::string_view guid,
               Importer& importer);

  // In `sql`, a table's name is followed by @ in place of its suffix.
  Statement select(std::string_view sql) const;
  bool has(std::string_view table) const;
  bool has_column(std::string_view table, std::string_view column) const;
  uint64_t last_id(std::string_view table) const;  // 0 if it is empty or not there

  // Calls `visit(cells)` for each row of `sql`, which reads `table`, if that has rows.
  void for_each(std::string_view table, std::string_view sql, const auto& visit) const {
    const uint64_t count = last_id(table);
    if (count == 0) return;
    Progress progress("reading " + database.name());
    for (Statement rows = select(sql); rows.next(); progress.tick_of(count)) visit(Cells(rows));
  }

  // Each takes the next cell.
  StringId string(Cells& cells);
  ThreadId thread(Cells& cells);
  DeviceId device(Cells& cells);
  StreamId stream(Cells& cells);
  SymbolId symbol(Cells& cells) { return symbol(cells.integer()); }
  ScopeId scope(Cells& cells) { return scopes_[cells.integer()]; }
  OperationId operation(Cells& cells) { return operations_[cells.integer()]; }
  StackId stack(Cells& cells) { return stacks_[cells.integer()]; }
  CodeObjectId code_object(Cells& cells) { return code_objects_[cells.integer()]; }

  SymbolId symbol(uint64_t number);

  const Database& database;
  Importer& importer;
  Catalog& catalog;

 private:
  ProcessIds read_process(std::string_view guid);
  void read_agents();
  void read_code_objects();
  void read_paths();

  std::string suffix_;
  NumberMap<ThreadId> threads_;
  NumberMap<StringId> strings_;
  NumberMap<SymbolId> symbols_;
  NumberMap<CodeObjectId> code_objects_;
  NumberMap<ScopeId> scopes_;
  NumberMap<OperationId> operations_;
  NumberMap<StackId> stacks_;
  Statement find_string_;
  Statement find_symbol_;

 public:
  ProcessIds ids;
};

// The tables that waveprof adds: CPU samples, time off the CPU, call totals, PC samples and waits.
void read_own_tables(ProcessInput& input);

}  // namespace waveprof::formats
