// The rows that the stats CSV and code.json share: each function's name, then its instructions.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "threadtrace/totals.h"

namespace waveprof::formats {

class CodeTable {
 public:
  struct Row {
    threadtrace::Pc pc;
    const threadtrace::CodeFunction* function;
    const threadtrace::CodeLine* line;  // null in the row that names the function
    threadtrace::Cost cost;

    std::string text() const;
    std::string source() const;  // for a function, its demangled name
  };

  CodeTable() = default;
  // The functions must outlive this.
  CodeTable(const std::vector<const threadtrace::CodeFunction*>& functions,
            const threadtrace::Totals& totals);

  void add_row_for_unplaced();

  const std::vector<Row>& rows() const { return rows_; }
  std::optional<size_t> row_of(threadtrace::PcKey pc) const;

 private:
  std::vector<Row> rows_;
};

// Demangled, or "<code object> / 0x<address>".
std::string kernel_name(threadtrace::Program& program, threadtrace::Pc entry);

void write_stats_csv(const CodeTable& table, const std::string& path);
// Writes code.json, and copies of the source files that it names.
void write_code_json(const CodeTable& table, threadtrace::Program& program,
                     const std::string& folder);

inline constexpr char kViewerVersion[] = "3.1.0";

}  // namespace waveprof::formats
