// Arithmetic over runs of dispatches, compiled once for each vector instruction set.
// NaN stands for "no value": operations pass it on, and totals skip it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace waveprof::metrics {

inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

enum class Operation : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,  // by zero gives no value
  kMinimum,
  kMaximum,
  kOrZero,  // 0 where there is no value
  kWhere,   // the first operand where the second has a value
  // An average of these is never taken from the averages of their operands.
  kLess,
  kModulo,
  kFloor,
  kCeiling,
  kRound,
  kChoose,
};

// Operations with fewer than three operands ignore the rest, which must still be readable.
void apply_to_columns(Operation operation, const double* a, const double* b, const double* c,
                      double* result, size_t count);

struct Totals {
  double sum = 0;
  double count = 0;
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
};

void add_to_totals(const double* values, size_t count, Totals& totals);

}  // namespace waveprof::metrics
