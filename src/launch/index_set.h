#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace waveprof::launch {

// A set of thread, CPU or GPU numbers.
class IndexSet {
 public:
  IndexSet() = default;  // all
  // From "all", "none", or numbers and ranges such as "0-4,8". Empty text means all. Throws a
  // UsageError for anything malformed.
  explicit IndexSet(std::string_view text);
  static IndexSet none() { return IndexSet("none"); }

  bool is_none() const { return !all_ && members_.empty(); }
  bool contains(uint32_t index) const;
  const std::vector<uint32_t>& members() const { return members_; }  // sorted; empty for all

 private:
  bool all_ = true;
  std::vector<uint32_t> members_;
};

}  // namespace waveprof::launch
