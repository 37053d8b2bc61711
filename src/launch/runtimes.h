// The libraries on the host whose calls are traced.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "launch/variables.h"

namespace waveprof::launch {

struct Runtimes {
  // A program that looks for MPI_Init at run time would take the wrappers for MPI. So unless they
  // are asked for, they go only to ranks and to programs that are linked to MPI.
  enum class Mpi { kOff, kWhereExpected, kEverywhere };

  struct Kokkos {
    bool deep_copies = false;
    bool prints_events = false;
    std::string name_prefix;
    uint64_t name_limit = 0;  // events with names this long are dropped; 0 keeps all
  };

  struct Pthread {
    bool mutexes = false;
    bool rw_locks = false;
    bool spin_locks = false;
    bool uncontended = false;  // also unlocks, tries and calls that did not wait
    bool barriers = false;
    bool joins = false;
  };

  // The wrappers to load into `program`, which is "" if it is not known.
  std::vector<std::string> libraries(const std::string& program) const;
  void add_variables(const std::string& program, Variables& variables) const;

  Mpi mpi = Mpi::kOff;
  bool nccl = false;  // and RCCL
  bool openmp = false;
  std::optional<Kokkos> kokkos;
  bool kokkos_progress = false;  // its kernels and regions are causal progress points
  Pthread pthread;
};

}  // namespace waveprof::launch
