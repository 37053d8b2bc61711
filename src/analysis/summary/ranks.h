#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/summary/summary.h"
#include "model/by_id.h"

namespace waveprof::analysis {

// Adds up how long each rank of a job communicates, which is where it waits for the others.
class RankTimes {
 public:
  explicit RankTimes(const model::Catalog& catalog) : catalog_(catalog) {}

  void add_mpi_call(const model::Span& call, uint64_t duration);
  void add_kernel(const model::Kernel& kernel, uint64_t collective_ns) {
    active(catalog_[kernel.device].process, kernel.start, kernel.end).collective_ns +=
        collective_ns;
  }

  // A row for each process; merging summaries joins those of one rank.
  std::vector<RankUse> finish(std::span<const GpuUse> gpus);

 private:
  // An imported trace does not say when its process began and ended, so its events have to.
  RankUse& active(model::ProcessId process, model::Time start, model::Time end) {
    RankUse& use = at_id(of_process_, process);
    if (use.start == 0 || (start != 0 && start < use.start)) use.start = start;
    use.end = std::max(use.end, end);
    return use;
  }

  const model::Catalog& catalog_;
  std::vector<RankUse> of_process_;
};

// Among the ranks that finished. Nothing unless two did, and communicated.
std::optional<Imbalance> imbalance_of(std::span<const RankUse> ranks);

}  // namespace waveprof::analysis
