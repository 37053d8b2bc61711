// A perf map or a jitdump that a process writes as it runs. It is only read, and stays in place.
#pragma once

#include <string>

#include "binary/jit_records.h"

namespace waveprof::launch {

class JitFile {
 public:
  struct Writer {
    uint32_t uid = 0;
    uint64_t started = 0;  // nanoseconds since the Unix epoch
  };

  // The file need not exist yet. Its folder is held, as a path through /proc ends with the process.
  JitFile(binary::JitParser::Format format, const std::string& root, const std::string& path,
          Writer writer);
  JitFile(const JitFile&) = delete;
  JitFile& operator=(const JitFile&) = delete;
  ~JitFile();

  // Visits the records that were added since the last call, or some of them unless `is_last`.
  void read_more(bool is_last, const binary::JitParser::Visit& visit);
  const std::string& path() const { return path_; }
  // A sentence on why it is not used, or not all of it; or "".
  std::string problem() const;

 private:
  bool open_if_changed();
  std::string read_at(uint64_t offset, size_t most_bytes) const;

  binary::JitParser::Format format_;
  binary::JitParser parser_;
  std::string path_;
  Writer writer_;
  int folder_;
  int file_ = -1;
  uint64_t inode_ = 0;
  uint64_t changed_ = 0;
  uint64_t size_ = 0;
  uint64_t done_ = 0;  // bytes
  std::string tail_;   // the last of those, by which a file that is written anew is noticed
  std::string refusal_;
};

}  // namespace waveprof::launch
