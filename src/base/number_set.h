#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace waveprof {

// Ranks, CPUs and the like, as people list them: "0-3,8".
class NumberSet {
 public:
  // Throws a UsageError if `list` is no such list.
  void add(std::string_view list);
  void add(uint64_t number) { runs_.emplace_back(number, number); }

  bool empty() const { return runs_.empty(); }
  bool contains(uint64_t number) const;
  // In order, and cut short if it is long.
  std::string text() const;

 private:
  std::vector<std::pair<uint64_t, uint64_t>> runs_;  // the first and the last of each
};

}  // namespace waveprof
