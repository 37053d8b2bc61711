// Rows whose columns have no declared unit, such as a query's, as text for people.
#pragma once

#include "report/result_view.h"

namespace waveprof::report {

// A table. On a terminal, long text is shortened to fit; rows that are far too wide are listed
// whole, a value to a line.
std::string console_text(const std::vector<std::string>& titles, const RowReader& next_row);

}  // namespace waveprof::report
