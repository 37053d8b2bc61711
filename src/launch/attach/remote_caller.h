// Calls functions in another process, on one of its threads, while the others run on.
//
// The thread is borrowed where it cannot be holding a lock of the C library or an allocator: in a
// system call that waits, or else in code of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launch/attach/process_image.h"
#include "launch/attach/stopped_thread.h"

namespace waveprof::launch {

class RemoteCaller {
 public:
  explicit RemoteCaller(uint32_t pid);
  ~RemoteCaller();

  void load_library(const std::string& path);
  // In a loaded library whose file name starts with `library`; 0 if there is none.
  uint64_t find_function(std::string_view library, std::string_view name) const;
  uint64_t call(uint64_t function, const std::vector<uint64_t>& arguments = {});
  // Copies bytes, and a zero after them, into the process until this caller ends.
  uint64_t place(std::string_view bytes);

  const ProcessMemory& memory() const { return memory_; }

 private:
  uint64_t find_in_libc(std::string_view name) const;

  uint32_t pid_;
  ProcessMemory memory_;
  std::unique_ptr<StoppedThread> thread_;
  uint64_t spare_code_ = 0;
  uint64_t workspace_ = 0;
  uint64_t placed_bytes_ = 0;
  uint64_t errno_address_ = 0;
  std::string saved_errno_;
};

}  // namespace waveprof::launch
