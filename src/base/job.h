#pragma once

#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/variables.h"

namespace waveprof {

// The variables in which launchers announce a process's rank and the job's size. The first rank
// that is set counts, so the innermost launcher (torchrun under srun, say) comes first.
struct RankVariables {
  const char* rank;
  const char* size;
  const char* other_size = "";
  bool may_lack_size = false;
};
inline constexpr RankVariables kRankVariables[] = {
    {variable::kRank, variable::kWorldSize},
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", variable::kOpenMpiSize},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", variable::kPmiSize},
    {"PALS_RANKID", "PALS_WORLD_SIZE", variable::kPmiSize, true},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"MPI_RANKID", "MPI_NRANKS"},
    {"MPI_RANK", "MPI_SIZE"},
    {variable::kSlurmRank, "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
    {"PMIX_RANK", "PMIX_SIZE", "", true},
};

// This process's place in a parallel job.
struct JobPlace {
  int rank = -1;   // -1 outside a job
  int size = 1;    // 0 if the launcher does not tell, as PALS and PMIx need not
  int source = 0;  // the rank's place in kRankVariables

  bool has_others() const { return size != 1; }
};

// `value_of` gives a variable's value, or null. It does not allocate, so the agent can use it.
JobPlace job_place(const auto& value_of) {
  // -1 unless the variable is a number.
  const auto number_in = [&](const char* name) {
    const char* value = value_of(name);
    const std::string_view text = value != nullptr ? value : "";
    int number = -1;
    return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : -1;
  };
  for (const RankVariables& names : kRankVariables) {
    const int rank = number_in(names.rank);
    // Slurm gives a batch script and salloc's shell rank 0 too, but not the number of a step.
    const bool is_outside_slurm_step = std::string_view(names.rank) == variable::kSlurmRank &&
                                       rank == 0 && number_in(variable::kSlurmStepId) < 0;
    if (rank < 0 || is_outside_slurm_step) continue;
    int size = number_in(names.size);
    if (size < 0) size = number_in(names.other_size);
    if (size < 0) size = rank > 0 || names.may_lack_size ? 0 : 1;
    return {rank, size, static_cast<int>(&names - kRankVariables)};
  }
  return {};
}

// Of this process.
inline JobPlace job_place() {
  return job_place([](const char* name) { return std::getenv(name); });
}

std::string host_name();

}  // namespace waveprof
