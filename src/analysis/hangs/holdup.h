// Who waits for whom.
#pragma once

#include <string>
#include <vector>

#include "analysis/hangs/cast.h"

namespace waveprof::analysis {

struct Holdup {
  enum class Kind { kDeadlock, kLock, kLoader, kGpu, kRanks, kStandstill };

  Kind kind;
  std::string title;
  std::string account;  // whole sentences
  std::string advice;
  Stances waiters;
  Stances culprits;     // the most likely first
  std::string subject;  // the kernel, or else the first culprit's place
};

// Only stalled threads count as waiting. Causes come before what follows from them.
std::vector<Holdup> find_holdups(const Cast& cast);

// The parts of find_holdups().
void find_lock_holdups(const Cast& cast, std::vector<Holdup>& holdups);
void find_rank_holdup(const Cast& cast, std::vector<Holdup>& holdups);

// With a capital letter.
std::string capitalized(std::string text);
// A sentence for each place where the threads stand, for the first few places.
std::string describe_places(const Cast& cast, const Stances& stances);

}  // namespace waveprof::analysis
