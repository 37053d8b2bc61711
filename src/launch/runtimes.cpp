#include "launch/runtimes.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "base/variables.h"
#include "binary/elf_file.h"

namespace waveprof::launch {
namespace {

bool links_mpi(const std::string& program) {
  try {
    const binary::ElfFile file(find_program(program));
    const std::vector<std::string_view> needed = file.dynamic_strings(DT_NEEDED);
    return std::any_of(needed.begin(), needed.end(),
                       [](std::string_view name) { return name.starts_with("libmpi"); });
  } catch (const Error&) {
    return false;  // a script, say
  }
}

bool wraps_mpi(Runtimes::Mpi mpi, const std::string& program) {
  if (mpi != Runtimes::Mpi::kWhereExpected) return mpi == Runtimes::Mpi::kEverywhere;
  return job_place().rank >= 0 || (!program.empty() && links_mpi(program));
}

void add_kokkos(const Runtimes::Kokkos& kokkos, Variables& variables) {
  // Older releases of Kokkos know only the second name.
  for (const char* name : {variable::kKokkosToolsLibs, "KOKKOS_PROFILE_LIBRARY"}) {
    claim_tool_variable(variables, name, collector_library("kokkos"));
  }
  variables[variable::kKokkosKernelLogger] = kokkos.prints_events ? "1" : "0";
  variables[variable::kKokkosDeepCopy] = kokkos.deep_copies ? "1" : "0";
  variables[variable::kKokkosPrefix] = kokkos.name_prefix;
  variables[variable::kKokkosNameLimit] = std::to_string(kokkos.name_limit);
}

}  // namespace

std::vector<std::string> Runtimes::libraries(const std::string& program) const {
  std::vector<std::string> paths;
  const auto add = [&paths](bool wanted, const char* name) {
    if (wanted) paths.push_back(collector_library(name));
  };
  add(wraps_mpi(mpi, program), "mpi");
  add(nccl, "nccl");
  add(openmp, "openmp");
  add(pthread.barriers || pthread.joins, "pthread");
  add(pthread.mutexes || pthread.rw_locks || pthread.spin_locks, "locks");
  return paths;
}

void Runtimes::add_variables(const std::string& program, Variables& variables) const {
  if (mpi == Mpi::kWhereExpected && !wraps_mpi(mpi, program)) {
    // LD_PRELOAD is split at blanks; the agent's own folder is on the search path then.
    const std::string library = collector_library("mpi");
    variables[variable::kRankPreload] =
        library.find(' ') == std::string::npos ? for_glibc_only(library) : file_name(library);
  }
  if (kokkos) {
    add_kokkos(*kokkos, variables);
  } else if (kokkos_progress && environment(variable::kKokkosToolsLibs).empty()) {
    variables[variable::kKokkosToolsLibs] = collector_library("causal");
  }
  const auto set = [&variables](const char* name, bool on) {
    if (on) variables[name] = "1";
  };
  set(variable::kPthreadLocks, pthread.mutexes);
  set(variable::kPthreadRwLocks, pthread.rw_locks);
  set(variable::kPthreadSpinLocks, pthread.spin_locks);
  set(variable::kPthreadUncontended, pthread.uncontended);
  set(variable::kPthreadBarriers, pthread.barriers);
  set(variable::kPthreadJoin, pthread.joins);
}

}  // namespace waveprof::launch
