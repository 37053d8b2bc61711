// Holds a process's threads still while its CUDA collector shuts CUPTI down. The collector can stop
// only those that are in a call of CUDA. One that woke up and launched a kernel just then would
// crash the program.
#pragma once

#include <thread>

#include "capture/hold_board.h"

namespace waveprof::launch {

// Serves the board on a thread of its own, for as long as it exists.
class ThreadHolder {
 public:
  explicit ThreadHolder(capture::HoldBoard& board);
  ThreadHolder(const ThreadHolder&) = delete;
  ThreadHolder& operator=(const ThreadHolder&) = delete;
  ~ThreadHolder();

 private:
  void serve();
  void answer(uint32_t pid);

  capture::HoldBoard& board_;
  std::thread thread_;
};

}  // namespace waveprof::launch
