// Declares an SQL table over rows that are in memory: its columns, and how to get each cell. One
// declaration serves both to write the table to a database and to query the rows where they are.
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/model_names.h"

namespace waveprof::formats {

// One cell. It does not own its text. Unsigned numbers keep their 64 bits, so those from 2^63 are
// negative.
class SqlValue {
 public:
  enum class Type : uint32_t { kNull, kInteger, kReal, kText };

  // NOLINTBEGIN(google-explicit-constructor): a cell is made from any plain value
  SqlValue() = default;
  SqlValue(std::integral auto number)
      : type_(Type::kInteger), integer_(static_cast<int64_t>(number)) {}
  SqlValue(double number) : type_(Type::kReal), real_(number) {}
  SqlValue(std::string_view text)
      : type_(Type::kText), length_(text.size()), text_(text.empty() ? "" : text.begin()) {}
  SqlValue(const char* text) : SqlValue(std::string_view(text)) {}
  SqlValue(const std::string&& temporary) = delete;
  template <class T>
  SqlValue(const std::optional<T>& value) : SqlValue(value ? SqlValue(*value) : SqlValue()) {}
  // NOLINTEND(google-explicit-constructor)

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::kNull; }
  int64_t integer() const { return integer_; }
  double real() const { return real_; }
  std::string_view text() const { return {text_, length_}; }

 private:
  Type type_ = Type::kNull;
  uint32_t length_ = 0;
  union {
    int64_t integer_ = 0;
    double real_;
    const char* text_;
  };
};

// The model has 0 for what an input does not say, and SQL has NULL.
inline SqlValue if_known(uint64_t number) {
  return number == 0 ? SqlValue() : SqlValue(number);
}

// `Context` holds the rows, and has the `catalog` of their strings.
template <class Context>
struct SqlTable {
  struct Column {
    std::string_view name;
    std::string_view type;
    SqlValue (*value)(Context& context, size_t row) = nullptr;  // none if all rows have the default
    bool is_required = false;  // a written database has 0 here in place of NULL

    SqlValue default_value() const { return type == "JSONB" ? "{}" : SqlValue(); }
    SqlValue of(Context& context, size_t row) const {
      return value != nullptr ? value(context, row) : default_value();
    }
  };

  std::string_view name;
  size_t (*row_count)(Context& context);
  std::vector<Column> columns;
};

// Getters for the cells that are no more than a field of the row, or a constant.
template <auto member>
constexpr auto field = [](const auto& row) { return row.*member; };
template <auto member>
constexpr auto known_field = [](const auto& row) { return if_known(row.*member); };
constexpr auto zero = [](const auto& /*row*/) { return 0; };

// `Rows` and the getters are lambdas without captures. `Rows` takes the context, and gives a list
// of rows or of pointers to them. A getter takes a row, and the context too if it needs that. It
// gives what makes an SqlValue, or a StringId for its text, or another enum for its number.
template <class Context, class Rows>
class SqlTableBuilder {
 public:
  explicit SqlTableBuilder(std::string_view name)
      : table_{name, [](Context& context) -> size_t { return Rows{}(context).size(); }} {}

  SqlTableBuilder& integer(std::string_view name, auto get) { return add(name, "INTEGER", get); }
  SqlTableBuilder& real(std::string_view name, auto get) { return add(name, "REAL", get); }
  SqlTableBuilder& text(std::string_view name, auto get) { return add(name, "TEXT", get); }
  SqlTableBuilder& json(std::string_view name, auto get) { return add(name, "JSONB", get); }

  // Columns that the schema has, and the model has nothing for.
  SqlTableBuilder& integer(std::string_view name) { return add({name, "INTEGER"}); }
  SqlTableBuilder& text(std::string_view name) { return add({name, "TEXT"}); }
  SqlTableBuilder& json(std::string_view name) { return add({name, "JSONB"}); }

  // An id that counts the rows from 1.
  SqlTableBuilder& numbered() {
    return add({"id", "INTEGER", [](Context&, size_t row) { return SqlValue(row + 1); }});
  }
  // One that is NOT NULL in AMD's schema.
  SqlTableBuilder& required_integer(std::string_view name, auto get) {
    integer(name, get);
    table_.columns.back().is_required = true;
    return *this;
  }
  SqlTableBuilder& with(const std::vector<typename SqlTable<Context>::Column>& columns) {
    table_.columns.insert(table_.columns.end(), columns.begin(), columns.end());
    return *this;
  }

  SqlTable<Context> done() { return std::move(table_); }

 private:
  SqlTableBuilder& add(const typename SqlTable<Context>::Column& column) {
    table_.columns.push_back(column);
    return *this;
  }

  template <class Get>
  SqlTableBuilder& add(std::string_view name, std::string_view type, Get /*get*/) {
    return add({name, type, [](Context& context, size_t row) {
                  return cell<Get>(Rows{}(context)[row], context);
                }});
  }

  template <class Get, class Row>
  static SqlValue cell(const Row& row, Context& context) {
    if constexpr (std::is_pointer_v<Row>) {
      return cell<Get>(*row, context);
    } else if constexpr (std::is_invocable_v<Get, const Row&, Context&>) {
      return to_value(Get{}(row, context), context);
    } else {
      return to_value(Get{}(row), context);
    }
  }

  template <class Value>
  static SqlValue to_value(Value value, const Context& context) {
    if constexpr (std::is_same_v<Value, StringId>) {
      return context.catalog[value];
    } else if constexpr (std::is_enum_v<Value>) {
      return index_of(value);
    } else {
      return value;
    }
  }

  SqlTable<Context> table_;
};

template <class Context, class Rows>
SqlTableBuilder<Context, Rows> sql_table(std::string_view name, Rows /*rows*/) {
  return SqlTableBuilder<Context, Rows>(name);
}

}  // namespace waveprof::formats
