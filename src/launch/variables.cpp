#include "launch/variables.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::launch {

std::string collector_library(std::string_view name) {
  return installed_path(fmt::format("lib/waveprof/libwaveprof-{}.so", name));
}

std::string comma_separated(std::span<const uint32_t> numbers) {
  std::vector<std::string> words;
  words.reserve(numbers.size());
  for (const uint32_t number : numbers) words.push_back(std::to_string(number));
  return join(words, ",");
}

void claim_tool_variable(Variables& variables, const char* name, const std::string& library) {
  const std::string other = environment(name);
  if (!other.empty() && other != library)
    warn("{} names another tool, {}, which is left out of this run", name, other);
  variables[name] = library;
}

}  // namespace waveprof::launch
