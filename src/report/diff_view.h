#pragma once

#include <string>

#include "analysis/diff/comparison.h"
#include "base/json_writer.h"

namespace waveprof::report {

// Both show up to `rows` of the entries that matter, or with `all`, of any.
std::string diff_text(const analysis::Comparison& comparison, size_t rows, bool all);
std::string diff_markdown(const analysis::Comparison& comparison, size_t rows, bool all);

// With every entry, or the first `top`.
void write_comparison(JsonWriter& json, const analysis::Comparison& comparison, size_t top = 0);

// "2 new runs against 2 base runs"
std::string describe_sides(const analysis::Comparison& comparison);
// A sentence on which changes count.
std::string describe_limits(const analysis::Comparison& comparison);

}  // namespace waveprof::report
