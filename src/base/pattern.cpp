#include "base/pattern.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace waveprof {

Pattern::Pattern(const std::string& expression, bool ignore_case) {
  auto compiled = std::make_unique<regex_t>();
  const std::string posix = replace_all(expression, "\\d", "[0-9]");
  const int flags = REG_EXTENDED | (ignore_case ? REG_ICASE : 0);
  if (const int error = regcomp(compiled.get(), posix.c_str(), flags)) {
    std::array<char, 128> reason{};
    regerror(error, compiled.get(), reason.data(), reason.size());
    fail_usage("'{}' is not a valid regular expression: {}", expression, reason.data());
  }
  compiled_.reset(compiled.release(), [](regex_t* regex) {
    regfree(regex);
    delete regex;
  });
}

std::string_view Pattern::find_in(std::string_view text) const {
  const char* start = text.empty() ? "" : text.begin();
  regmatch_t match{0, static_cast<regoff_t>(text.size())};
  if (regexec(compiled_.get(), start, 1, &match, REG_STARTEND) != 0) return {};
  return {start + match.rm_so, start + match.rm_eo};
}

}  // namespace waveprof
