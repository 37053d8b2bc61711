#pragma once

#include "agent/agent.h"

namespace waveprof::agent {

// While one exists, the launcher holds the program's threads still, if it is there and may trace
// them. None is held inside the C library or a GPU's, unless it waits. The calling thread's name
// must begin with capture::kUnheldThread. It lets them go by itself after a fifth of a second.
class WAVEPROF_EXPORT HeldThreads {
 public:
  HeldThreads();
  HeldThreads(const HeldThreads&) = delete;
  HeldThreads& operator=(const HeldThreads&) = delete;
  ~HeldThreads();

  bool are_held() const { return are_held_; }

 private:
  bool are_held_ = false;
};

}  // namespace waveprof::agent
