// A result, such as the kernels of a summary, in the one form that every output understands.
//
// The code that computes a result keeps it in plain structs, and declares its columns once, with
// make_table(). The terminal, JSON, CSV, SQL and the page are all written from that declaration.
// A table copies nothing: a cell is worked out from its row when it is asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace waveprof {
class JsonWriter;
}

namespace waveprof::model {

// std::monostate is a value that is not known, which is null in JSON and SQL.
using Cell = std::variant<std::monostate, int64_t, uint64_t, double, std::string>;
using ResultRow = std::vector<Cell>;

// What a column's values mean, and so how they are shown to people.
enum class Unit {
  kName,        // text that may be long, and is cut to fit
  kKernelName,  // the same, but what tells the listed kernels apart is kept
  kWord,        // text that is never cut
  kVerdict,     // a word that the page colours, such as "slower"
  kPlain,       // shown as it is: an id or a flag
  kCount,
  kNanoseconds,
  kBytes,
  kBytesPerSecond,
  kShare,  // from 0 to 1
  kAddress,
};

// Flags of a column.
inline constexpr uint32_t kNotInTerminal = 1;
inline constexpr uint32_t kNotOnPage = 2;
inline constexpr uint32_t kDashForZero = 4;
inline constexpr uint32_t kSeveralLines = 8;  // its wording has a line for each of several things

struct ResultColumn {
  // A flag's cell is 0 or 1. A nested table's cell is its JSON text.
  enum class Type { kText, kInteger, kReal, kFlag, kNested };

  std::string key;      // for programs: JSON, CSV and SQL. With "" they do not get the column
  std::string heading;  // for people: the terminal and the page. With "" they do not see it
  Unit unit = Unit::kPlain;
  uint32_t flags = 0;
  Type type = Type::kText;
  std::function<Cell(size_t row)> cell;
  std::function<std::string(size_t row)> wording;  // if set, people see this instead of the cell

  bool is_name() const { return unit == Unit::kName || unit == Unit::kKernelName; }
};

struct ResultTable {
  std::string name;   // for programs
  std::string title;  // for people. With "" they do not see the table
  size_t row_count = 0;
  std::vector<ResultColumn> columns;
  std::string remark;  // a sentence that people see below it
  // The terminal has room for few rows. If they should not be the first ones, this chooses them.
  std::optional<std::vector<size_t>> terminal_rows;

  // The columns that programs get.
  std::vector<const ResultColumn*> keyed_columns() const;
  bool is_for_people() const { return !title.empty() && row_count > 0; }
};

// An array with an object for each row. It is here, below the views, for nested tables' sake.
void write_json(JsonWriter& json, const ResultTable& table);
void write_json(JsonWriter& json, const Cell& cell);

// How each C++ type becomes a cell.
template <class Value>
struct CellOf {
  using Type = ResultColumn::Type;
  static constexpr Type kType = std::is_same_v<Value, bool>       ? Type::kFlag
                                : std::is_integral_v<Value>       ? Type::kInteger
                                : std::is_floating_point_v<Value> ? Type::kReal
                                                                  : Type::kText;

  static Cell make(const Value& value) {
    if constexpr (kType == Type::kText) {
      return std::string(value);
    } else if constexpr (kType == Type::kReal) {
      return double{value};
    } else if constexpr (std::is_signed_v<Value> || kType == Type::kFlag) {
      return int64_t{value};
    } else {
      return uint64_t{value};
    }
  }
};

template <class Value>
struct CellOf<std::optional<Value>> {
  static constexpr ResultColumn::Type kType = CellOf<Value>::kType;
  static Cell make(const std::optional<Value>& value) {
    return value ? CellOf<Value>::make(*value) : Cell();
  }
};

template <>
struct CellOf<ResultTable> {
  static constexpr ResultColumn::Type kType = ResultColumn::Type::kNested;
  static Cell make(const ResultTable& table);
};

// A nested value that is JSON already.
struct JsonText {
  std::string text;
};

template <>
struct CellOf<JsonText> {
  static constexpr ResultColumn::Type kType = ResultColumn::Type::kNested;
  static Cell make(const JsonText& json) { return json.text; }
};

// The declaration of a column: {"calls", "Calls", Unit::kCount, &Row::calls}.
template <class Row>
struct ColumnOf {
  using Wording = std::function<std::string(const Row&)>;

  // `get` is a member of Row or a function of it. It gives text, a number, a flag, a nested
  // table, or a std::optional of one of these.
  template <class Get>
  ColumnOf(std::string key, std::string heading, Unit unit, Get get, uint32_t flags = 0,
           Wording wording = {})
      : column{std::move(key), std::move(heading), unit, flags}, wording(std::move(wording)) {
    using Value = std::remove_cvref_t<std::invoke_result_t<Get, const Row&>>;
    column.type = CellOf<Value>::kType;
    cell = [get = std::move(get)](const Row& row) {
      return CellOf<Value>::make(std::invoke(get, row));
    };
  }

  ResultColumn column;
  std::function<Cell(const Row&)> cell;
  Wording wording;
};

template <class Row>
using Columns = std::vector<ColumnOf<Row>>;

// The table refers to `rows`, so they must outlive it, unless `owner` keeps them alive.
template <class Row>
ResultTable make_table(std::string name, std::string title, std::span<const Row> rows,
                       const Columns<Row>& columns, const std::shared_ptr<void>& owner = {}) {
  ResultTable table{std::move(name), std::move(title), rows.size()};
  for (const ColumnOf<Row>& declared : columns) {
    ResultColumn& column = table.columns.emplace_back(declared.column);
    column.cell = [rows, owner, get = declared.cell](size_t row) { return get(rows[row]); };
    if (!declared.wording) continue;
    column.wording = [rows, owner, get = declared.wording](size_t row) { return get(rows[row]); };
  }
  return table;
}

// The same, for rows that nothing else keeps.
template <class Row>
ResultTable make_table(std::string name, std::string title, std::vector<Row>&& rows,
                       const Columns<Row>& columns) {
  const auto owner = std::make_shared<std::vector<Row>>(std::move(rows));
  return make_table<Row>(std::move(name), std::move(title), *owner, columns, owner);
}

}  // namespace waveprof::model
