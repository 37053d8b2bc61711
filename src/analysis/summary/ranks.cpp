#include "analysis/summary/ranks.h"

namespace waveprof::analysis {

void RankTimes::add_mpi_call(const model::Span& call, uint64_t duration) {
  const std::string_view name = catalog_[call.name];
  if (name.starts_with("MPI_Init") || name == "MPI_Finalize") return;
  active(catalog_[call.thread].process, call.start, call.end).mpi_ns += duration;
}

std::vector<RankUse> RankTimes::finish(std::span<const GpuUse> gpus) {
  std::vector<RankUse> ranks;
  for (const model::Process& process : catalog_.all<model::Process>()) {
    if ((process.flags & model::Process::kRanked) == 0) continue;
    RankUse& rank = ranks.emplace_back(at_id(of_process_, catalog_.id_of(process)));
    rank.rank = process.rank;
    rank.host = catalog_[process.host];
    if (process.start != 0) rank.start = process.start;
    if (process.end != 0) rank.end = process.end;
    rank.complete = (process.flags & model::Process::kUnclosed) == 0;
  }
  for (const GpuUse& gpu : gpus) {
    if (gpu.rank >= 0)
      ranks.push_back({.rank = static_cast<uint32_t>(gpu.rank), .gpu_busy_ns = gpu.busy_ns});
  }
  return ranks;
}

std::optional<Imbalance> imbalance_of(std::span<const RankUse> ranks) {
  const RankUse* straggler = nullptr;
  uint64_t waiting = 0;
  uint64_t longest = 1;
  size_t count = 0;
  for (const RankUse& rank : ranks) {
    if (!rank.complete || rank.waiting_ns() == 0) continue;
    if (straggler == nullptr || rank.waiting_ns() < straggler->waiting_ns()) straggler = &rank;
    waiting += rank.waiting_ns();
    longest = std::max({longest, rank.duration_ns(), rank.waiting_ns()});
    ++count;
  }
  if (count < 2) return std::nullopt;
  const uint64_t cost = waiting / count - straggler->waiting_ns();
  return Imbalance{*straggler, waiting / count, cost, static_cast<double>(cost) / longest};
}

}  // namespace waveprof::analysis
