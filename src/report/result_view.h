#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "formats/result_table.h"

namespace waveprof::report {

// Fills in the next row, or returns false at the end.
using RowReader = std::function<bool(formats::ResultTable::Row&)>;

RowReader rows_of(const formats::ResultTable& table);

// `format` is console, csv, json, md or html. All but the first take one row at a time.
void write_rows(const std::string& format, const std::vector<std::string>& columns,
                const RowReader& next_row, const std::function<void(std::string_view)>& output);

// An array with an object for each row.
void write_rows(JsonWriter& json, const std::vector<std::string>& columns,
                const RowReader& next_row);

}  // namespace waveprof::report
