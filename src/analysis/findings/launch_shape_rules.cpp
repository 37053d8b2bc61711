// Findings about kernels that need no counters.
#include "analysis/findings/kernel_advice.h"
#include "analysis/findings/rules.h"
#include "analysis/summary/ranks.h"
#include "base/kernel_name.h"

namespace waveprof::analysis {

void find_launch_shape_problems(const Activity& activity, const Summary& summary,
                                std::vector<Finding>& findings) {
  double busy_ns = 0;
  for (const GpuUse& gpu : summary.gpus) busy_ns += gpu.busy_ns;
  const auto raise = [&](const std::string& kernel, double total_ns, Finding finding) {
    finding.subject = kernel;
    finding.cost_ns = total_ns / summary.gpus.size();
    if (total_ns >= kNoteworthyShare * busy_ns) findings.push_back(std::move(finding));
  };
  for (uint32_t id = 0; id < activity.of_kernel_name.size(); ++id) {
    const KernelShape& shape = activity.of_kernel_name[id];
    if (shape.total_ns == 0) continue;
    const std::string name = readable_kernel_name(activity.catalog[model::StringId{id}]);
    // Collectives leave most of the GPU to other kernels on purpose, and nobody can change the
    // kernels with which ROCm copies and fills.
    if (RankTimes::is_collective_kernel(name) || name.starts_with("__amd_rocclr_")) continue;
    if (shape.small_grid_ns > 0) {
      raise(name, shape.unused_ns,
            small_grid_finding(name, shape.workgroups, shape.compute_units, shape.small_grid_ns));
    }
    if (shape.spilling_ns > 0) {
      raise(name, spill_share(shape.private_bytes) * shape.spilling_ns,
            spill_finding(name, shape.private_bytes, shape.spilling_ns));
    }
  }
}

}  // namespace waveprof::analysis
