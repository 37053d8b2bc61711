// What an MPI call moved, worked out from its arguments.
//
// Open MPI's handles are pointers and MPICH's are integers, but every argument of either fits one
// machine word and is passed as one. So one wrapper serves both, without their headers.
#pragma once

#include <array>
#include <cstdint>

namespace waveprof::agent::mpi {

using Word = uintptr_t;
// MPI_Sendrecv has 12 arguments, and Fortran adds one for the error code.
using Arguments = std::array<Word, 13>;

// Where a call has its counts, types and peer.
enum class Shape {
  kNone,
  kInit,
  kPoll,
  kSend,
  kReceive,
  kMatchedReceive,
  kBroadcast,
  kReduce,
  kAllReduce,
  kGather,
  kGatherVarying,
  kScatter,
  kScatterVarying,
  kAllGather,
  kAllGatherVarying,
  kAllToAll,
  kAllToAllVarying,
  kFileAccess,
  kFileAccessAt,
};

enum class Language { kC, kFortran };

struct Message {
  uint64_t bytes = 0;
  const char* role = nullptr;  // "peer" or "root"
  int rank = -1;
};

// Call these only after MPI_Init has succeeded, and describe() only for a call that did.
void learn_implementation();
Message describe(Shape shape, const Arguments& arguments, Language language);

// Room for any implementation's MPI_Status.
using Status = std::array<int, 16>;
// Gives a receive in C a status to fill if its caller wants none.
void supply_status(Arguments& arguments, Status& status);

}  // namespace waveprof::agent::mpi
