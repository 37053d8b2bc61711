#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>

namespace waveprof {

// An egrep pattern, with \d for a digit. A malformed one is a UsageError.
class Pattern {
 public:
  explicit Pattern(const std::string& expression, bool ignore_case = false);

  // The first match anywhere in `text`; its data() is null when there is none.
  std::string_view find_in(std::string_view text) const;
  bool found_in(std::string_view text) const { return find_in(text).data() != nullptr; }

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace waveprof
