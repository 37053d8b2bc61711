#pragma once

#include <string>

#include "base/variables.h"

namespace waveprof {

// The variables in which launchers announce a process's rank and the job's size. The first rank
// that is set counts, so the innermost launcher (torchrun under srun, say) comes first.
struct RankVariables {
  const char* rank;
  const char* size;
};
inline constexpr RankVariables kRankVariables[] = {
    {variable::kRank, variable::kWorldSize},
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", variable::kOpenMpiSize},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", variable::kPmiSize},
    {"PALS_RANKID", "PALS_WORLD_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"MPI_RANKID", "MPI_NRANKS"},
    {"MPI_RANK", "MPI_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
    {"PMIX_RANK", "PMIX_SIZE"},
};

// This process's place in a parallel job.
struct JobPlace {
  int rank = -1;  // -1 outside a job
  int size = 1;
};

JobPlace job_place();
std::string host_name();

}  // namespace waveprof
