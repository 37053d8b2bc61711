// The count, sum, extremes and spread of many values, kept without keeping the values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "model/events.h"

namespace waveprof::model {

template <class Value>
struct Tally {
  // Sums of whole numbers are exact. So the order of the values does not change a digit, and a
  // small deviation is not lost in rounding.
  static constexpr bool kIsExact = std::is_integral_v<Value>;
  using Square = std::conditional_t<kIsExact, unsigned __int128, double>;
  using Limits = std::numeric_limits<Value>;

  uint64_t calls = 0;
  Value total = 0;
  Value min = kIsExact ? Limits::max() : Limits::infinity();
  Value max = kIsExact ? Limits::lowest() : -Limits::infinity();
  Square squares = 0;

  static Tally of(Value value, uint64_t times = 1) {
    return {times, value * times, value, value, square(value) * times};
  }

  // The calls that a target added up by itself. A damaged file can hold any number as the squares.
  static Tally of(const CallTotal& sums) {
    const bool fits = sums.squared_ns > 0 && sums.squared_ns < 1e38;
    return {sums.calls, static_cast<Value>(sums.total_ns), static_cast<Value>(sums.min_ns),
            static_cast<Value>(sums.max_ns), fits ? static_cast<Square>(sums.squared_ns) : 0};
  }

  void add(Value value) { *this += of(value); }

  Tally& operator+=(const Tally& other) {
    calls += other.calls;
    total += other.total;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    squares += other.squares;
    return *this;
  }

  double mean() const { return calls == 0 ? 0 : static_cast<double>(total) / calls; }

  // Of a sample, so divided by calls - 1.
  double variance() const {
    if (calls < 2 || min == max) return 0;
    if constexpr (kIsExact) {
      const Square of_mean = square(total) / calls;
      const auto whole = static_cast<long double>(squares - std::min(squares, of_mean));
      const auto fraction = static_cast<long double>(square(total) % calls) / calls;
      return std::max(0.0, static_cast<double>((whole - fraction) / (calls - 1)));
    } else {
      return std::max(0.0, (squares - total * mean()) / (calls - 1));
    }
  }

  double deviation() const { return std::sqrt(variance()); }

  double percent_of(const Tally& whole) const {
    return whole.total == 0 ? 0 : static_cast<double>(total) / whole.total * 100;
  }

 private:
  static Square square(Value value) { return static_cast<Square>(value) * value; }
};

// In nanoseconds.
using Durations = Tally<uint64_t>;

}  // namespace waveprof::model
