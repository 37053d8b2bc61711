// What an MPI call moved, worked out from its arguments.
//
// Open MPI's handles are pointers and MPICH's are integers, but every argument of either fits one
// machine word and is passed as one. So one wrapper serves both, without their headers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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

// The last stands for MPI 4's functions that end in _c, whose counts have 64 bits.
enum class Language { kC, kFortran, kLargeC };

struct Message {
  uint64_t bytes = 0;
  const char* role = nullptr;  // "peer" or "root"
  int rank = -1;
};

// Call these only after MPI_Init has succeeded, and describe() only for a call that did.
void learn_implementation();
Message describe(Shape shape, const Arguments& arguments, Language language);

// Makes the arguments of a _c function fit the plain one, or returns false. `kinds` has a letter
// for each: n is a count, C the communicator and R the root. Arrays of counts have an entry for
// each peer (p), unless the call is in place (s), at the root only (r), or for the own group (l).
bool narrow_counts(Arguments& arguments, std::string_view kinds);

// Room for any implementation's MPI_Status.
using Status = std::array<int, 16>;
// Gives a receive in C a status to fill if its caller wants none.
void supply_status(Arguments& arguments, Status& status);

}  // namespace waveprof::agent::mpi
