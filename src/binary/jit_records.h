// The two kinds of file in which a JIT compiler names its code for `perf`: a perf map, which is a
// line of text for each function, and a jitdump, which also has times, moves and source lines.
// Both are read while they grow, so a parser takes what is whole and says how much that was.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::binary {

struct JitRecord {
  struct Line {
    uint64_t address;  // from here on
    uint32_t line;
    std::string file;
  };

  uint64_t start = 0;
  uint64_t size = 0;
  std::string name;
  uint64_t moved_from = 0;  // instead of a name
  uint64_t time = 0;        // of CLOCK_MONOTONIC; 0 if it is not known
  std::vector<Line> lines;
};

class JitParser {
 public:
  enum class Format { kPerfMap, kJitDump };
  using Visit = std::function<void(const JitRecord&)>;

  explicit JitParser(Format format) : format_(format) {}

  // Returns how many bytes it is done with. That may be more than it was given, to skip machine
  // code. With `is_all`, no more will follow.
  uint64_t parse(std::string_view bytes, bool is_all, const Visit& visit);
  uint64_t unreadable_records() const { return unreadable_; }

 private:
  uint64_t parse_line(std::string_view bytes, bool is_all, const Visit& visit);
  uint64_t parse_header(std::string_view bytes);
  uint64_t parse_record(std::string_view bytes, const Visit& visit);

  Format format_;
  uint64_t unreadable_ = 0;
  bool has_header_ = false;
  bool has_times_ = false;
  bool is_lost_ = false;                // a jitdump cannot be read past a damaged record
  std::vector<JitRecord::Line> lines_;  // they come before their code
};

}  // namespace waveprof::binary
