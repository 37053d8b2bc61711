#include "base/units.h"

#include <fmt/core.h>

#include <cmath>
#include <initializer_list>

namespace waveprof {
namespace {

// Three significant digits, in the largest of `units` (each 1000 of the last) that fits.
std::string format_scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const double size = std::abs(value);
  const int decimals = unit == units.begin() || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string format_duration(double nanoseconds) {
  return format_scaled(nanoseconds, {"ns", "us", "ms", "s"});
}

std::string format_bytes(double bytes) {
  return format_scaled(bytes, {"B", "kB", "MB", "GB", "TB"});
}

std::string format_count(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.1f}%", share * 100) : "-";
}

std::string format_counted(uint64_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') || noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : plural);
}

}  // namespace waveprof
