// Only the ranks of a job get the MPI wrappers, since other programs may take a defined MPI_Init
// for a sign that MPI is there. So an MPI launcher adds them to the environment that it hands on.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "agent/fixed_text.h"
#include "agent/lifecycle.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

bool is_mpi_launcher(std::string_view program) {
  constexpr std::string_view kLaunchers[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                             "srun",   "aprun",   "jsrun",   "flux"};
  return std::any_of(std::begin(kLaunchers), std::end(kLaunchers),
                     [program](std::string_view name) { return program.starts_with(name); });
}

}  // namespace

void pass_preload_to_ranks() {
  const char* wrappers = setting(variable::kRankPreload);
  if (wrappers == nullptr || !is_mpi_launcher(program_invocation_short_name)) return;
  const char* preload = std::getenv(variable::kLdPreload);
  if (preload == nullptr || std::string_view(preload).find(wrappers) != std::string_view::npos) {
    return;
  }
  FixedText<32 << 10> both;
  setenv(variable::kLdPreload, both.add(preload).add(":").add(wrappers).c_str(), 1);
}

}  // namespace waveprof::agent
