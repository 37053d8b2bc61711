#include "trace/sql/view_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

// What the wide table calls the view's p.pid.
std::string wide_name(std::string_view alias, std::string_view column) {
  return fmt::format("{}__{}", alias, column);
}

class ViewRows : public TableRows {
 public:
  ViewRows(const DataView& view, const TableFinder& find_table) {
    add_columns(sources_.emplace_back(find_table(view.table)), "");
    guid_ = place_of("guid", view);
    for (const DataView::Reference& reference : view.references) {
      const std::string column = reference.from == "t"
                                     ? std::string(reference.column)
                                     : wide_name(reference.from, reference.column);
      Source& source = sources_.emplace_back(find_table(reference.table), place_of(column, view));
      if (source.rows->size() > 0 && source.rows->key_columns().empty()) {
        fail("expected id as the INTEGER PRIMARY KEY of {}, and a guid for each process",
             reference.table);
      }
      add_columns(source, reference.alias);
    }
  }

  std::vector<SqlColumn> columns() override { return columns_; }
  size_t size() override { return sources_[0].rows->size(); }
  SqlValue cell(size_t row, size_t column) override { return value_at(places_[column], row); }
  std::vector<size_t> key_columns() override { return sources_[0].rows->key_columns(); }
  std::optional<size_t> find(std::span<const SqlValue> key) override {
    return sources_[0].rows->find(key);
  }

 private:
  struct Place {
    size_t source = 0;
    size_t column = 0;
  };

  // The view's own table, or one that it refers to.
  struct Source {
    std::shared_ptr<TableRows> rows;
    Place id;  // of the row that is referred to
    // The last look-up, since the next cell is mostly of the same row.
    size_t asked_for = SIZE_MAX;
    std::optional<size_t> found;
  };

  // Of the source that was added last.
  void add_columns(const Source& source, std::string_view alias) {
    size_t position = 0;
    for (SqlColumn column : source.rows->columns()) {
      if (!alias.empty()) column.name = wide_name(alias, column.name);
      columns_.push_back(column);
      places_.push_back({sources_.size() - 1, position++});
    }
  }

  Place place_of(const std::string& name, const DataView& view) const {
    const auto is_it = [&](const SqlColumn& column) { return column.name == name; };
    const auto column = std::find_if(columns_.begin(), columns_.end(), is_it);
    if (column == columns_.end()) fail("the view {} needs a column named {}", view.name, name);
    return places_[column - columns_.begin()];
  }

  SqlValue value_at(const Place& place, size_t row) {
    Source& source = sources_[place.source];
    if (place.source == 0) return source.rows->cell(row, place.column);
    if (source.asked_for != row) {
      const SqlValue key[] = {value_at(source.id, row), value_at(guid_, row)};
      source.found = source.rows->find(key);
      source.asked_for = row;
    }
    return source.found ? source.rows->cell(*source.found, place.column) : SqlValue();
  }

  std::vector<Source> sources_;
  std::vector<SqlColumn> columns_;
  std::vector<Place> places_;
  Place guid_;
};

}  // namespace

std::shared_ptr<TableRows> view_rows(const DataView& view, const TableFinder& find_table) {
  return std::make_shared<ViewRows>(view, find_table);
}

DataView over_view_rows(const DataView& view, std::string table) {
  std::vector<std::string> columns;
  // A piece of a function's arguments is left as it is, since those are all of t.
  for (const std::string_view piece : split(view.columns, ",")) {
    std::string& column = columns.emplace_back(trim(piece));
    for (const DataView::Reference& reference : view.references) {
      if (!column.starts_with(fmt::format("{}.", reference.alias))) continue;
      const std::string rest = column.substr(reference.alias.size() + 1);
      column = "t." + wide_name(reference.alias, rest);
      if (rest.find(" AS ") == std::string::npos) column += " AS " + rest;
    }
  }
  return {view.name, join(columns, ", "), std::move(table), {}, view.rest};
}

}  // namespace waveprof::trace
