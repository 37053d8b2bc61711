#include "analysis/metrics/column_math.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("avx2", "default")]]
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace waveprof::metrics {

FOR_EACH_VECTOR_WIDTH
void apply_to_columns(Operation operation, const double* a, const double* b, const double* c,
                      double* __restrict result, size_t count) {
  const auto each = [&](auto compute) __attribute__((always_inline)) {
    for (size_t i = 0; i < count; ++i) result[i] = compute(a[i], b[i], c[i]);
  };
  using D = double;
  switch (operation) {
    case Operation::kAdd:
      return each([](D x, D y, D) { return x + y; });
    case Operation::kSubtract:
      return each([](D x, D y, D) { return x - y; });
    case Operation::kMultiply:
      return each([](D x, D y, D) { return x * y; });
    case Operation::kDivide:
      return each([](D x, D y, D) { return y == 0 ? kNoValue : x / y; });
    case Operation::kMinimum:
      return each([](D x, D y, D) { return std::isnan(y) ? y : std::min(x, y); });
    case Operation::kMaximum:
      return each([](D x, D y, D) { return std::isnan(y) ? y : std::max(x, y); });
    case Operation::kOrZero:
      return each([](D x, D, D) { return std::isnan(x) ? 0 : x; });
    case Operation::kWhere:
      return each([](D x, D y, D) { return std::isnan(y) ? y : x; });
    case Operation::kLess:
      return each([](D x, D y, D) { return std::isunordered(x, y) ? kNoValue : x < y ? 1 : 0; });
    case Operation::kModulo:
      return each([](D x, D y, D) { return x - y * std::floor(x / y); });
    case Operation::kFloor:
      return each([](D x, D, D) { return std::floor(x); });
    case Operation::kCeiling:
      return each([](D x, D, D) { return std::ceil(x); });
    case Operation::kRound:
      return each([](D x, D, D) { return std::nearbyint(x); });
    case Operation::kChoose:
      return each([](D x, D y, D z) { return std::isnan(x) ? x : x != 0 ? y : z; });
  }
}

// The lanes are explicit because a compiler may not reorder a sum by itself.
FOR_EACH_VECTOR_WIDTH
void add_to_totals(const double* values, size_t count, Totals& totals) {
  constexpr size_t kLanes = 4;
  using Lanes [[gnu::vector_size(kLanes * sizeof(double))]] = double;
  const Lanes zero = {};
  Lanes sums = zero;
  Lanes counts = zero;
  Lanes least = zero + totals.least;
  Lanes greatest = zero + totals.greatest;
  const auto add = [&](const double* four) __attribute__((always_inline)) {
    Lanes lanes;
    std::memcpy(&lanes, four, sizeof lanes);
    const auto present = lanes >= zero - HUGE_VAL;
    sums += present ? lanes : zero;
    counts += present ? zero + 1 : zero;
    least = lanes < least ? lanes : least;
    greatest = lanes > greatest ? lanes : greatest;
  };
  size_t done = 0;
  for (; done + kLanes <= count; done += kLanes) add(values + done);
  double rest[kLanes] = {kNoValue, kNoValue, kNoValue, kNoValue};
  std::copy(values + done, values + count, rest);
  add(rest);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    totals.sum += sums[lane];
    totals.count += counts[lane];
    totals.least = std::min(totals.least, least[lane]);
    totals.greatest = std::max(totals.greatest, greatest[lane]);
  }
}

}  // namespace waveprof::metrics
