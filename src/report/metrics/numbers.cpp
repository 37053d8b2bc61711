#include "report/metrics/numbers.h"
#include "base/units.h"

#include <fmt/core.h>

#include <cmath>

namespace waveprof::report {

std::string fixed_number(double value, int decimals) {
  return std::isnan(value) ? "N/A" : fmt::format("{:.{}f}", value + 0.0, decimals);
}

std::string short_number(double value) {
  if (!std::isfinite(value)) return "N/A";
  if (std::abs(value) < 999.5) return fmt::format("{:.3g}", value + 0.0);
  if (std::abs(value) < 9999.5) return fmt::format("{:.0f}", value);
  const char* prefix = "kMGTPE";
  for (value /= 1000; std::abs(value) >= 999.5 && prefix[1] != '\0'; ++prefix) value /= 1000;
  return fmt::format("{:.3g} {}", value, *prefix);
}

std::string with_unit(double value, std::string_view unit) {
  if (!std::isfinite(value)) return "N/A";
  if (unit == "%") return format_percent(value / 100);
  if (unit.starts_with('G') && unit.ends_with("/s") && value >= 999.5) {
    return fmt::format("{} T{}", short_number(value / 1000), unit.substr(1));
  }
  return fmt::format("{}{}{}", short_number(value), unit.empty() ? "" : " ", unit);
}

}  // namespace waveprof::report
