#include "analysis/findings/kernel_advice.h"

#include <fmt/core.h>

#include "base/units.h"

namespace waveprof::analysis {

Finding small_grid_finding(std::string_view kernel, uint64_t workgroups, uint64_t compute_units,
                           std::string_view kernel_time) {
  return {
      "small-grid", fmt::format("{} is launched with too small a grid", brief_name(kernel)),
      fmt::format("It runs for {} with {} on a GPU of {} compute units.", kernel_time,
                  format_counted(workgroups, "workgroup"), compute_units),
      fmt::format(
          "Split the work into at least {} workgroups (smaller tiles, a split reduction, a larger "
          "batch), or run other kernels beside it on another stream.",
          2 * compute_units)};
}

Finding spill_finding(std::string_view kernel, uint64_t private_bytes,
                      std::string_view kernel_time) {
  return {
      "spills", fmt::format("{} keeps variables in memory, not in registers", brief_name(kernel)),
      fmt::format(
          "Each work-item has {} bytes of scratch (local) memory, in launches that take {}.",
          private_bytes, kernel_time),
      "Index private arrays with constants only (unroll the loops over them), keep fewer values "
      "live, or allow more registers with __launch_bounds__."};
}

}  // namespace waveprof::analysis
