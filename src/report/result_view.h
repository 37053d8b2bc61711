// Rows as programs get them: under their keys, and unrounded. table_view.h is for people.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "model/result_table.h"

namespace waveprof::report {

// Fills in the next row, or returns false at the end. A query's rows can be too many to hold.
using RowReader = std::function<bool(model::ResultRow&)>;

std::vector<std::string> keys_of(const model::ResultTable& table);
RowReader rows_of(const model::ResultTable& table);

// With every digit; "" for an unknown value.
std::string plain_text(const model::Cell& cell);

// `format` is console, csv, json, md or html. All but the first take one row at a time.
void write_rows(const std::string& format, const std::vector<std::string>& columns,
                const RowReader& next_row, const std::function<void(std::string_view)>& output);

// Writes each table under its name, into an object that the caller has begun.
void write_table_fields(JsonWriter& json, std::span<const model::ResultTable> tables);

}  // namespace waveprof::report
