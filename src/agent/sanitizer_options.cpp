#include "agent/sanitizer_options.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "agent/agent.h"

namespace waveprof::agent {
namespace {

constexpr std::string_view kVariable = "ASAN_OPTIONS=";
constexpr std::string_view kOption = ":verify_asan_link_order=0";

std::span<char* const> entries_of(char* const* environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}

std::string_view find_entry(std::span<char* const> entries, std::string_view start) {
  const auto found = std::ranges::find_if(
      entries, [start](std::string_view entry) { return entry.starts_with(start); });
  return found != entries.end() ? *found : start;
}

}  // namespace

size_t bytes_to_mend_sanitizer_options(char* const* environment) {
  const std::span entries = entries_of(environment);
  const std::string_view options = find_entry(entries, kVariable);
  const bool preloads_us =
      find_entry(entries, "LD_PRELOAD=").find("libwaveprof-") != std::string_view::npos;
  if (!preloads_us || options.ends_with(kOption.substr(1))) return 0;
  return (entries.size() + 2) * sizeof(char*) + options.size() + kOption.size() + 1;
}

char* const* mend_sanitizer_options(char* const* environment, void* room) {
  const std::span entries = entries_of(environment);
  auto** mended = static_cast<char**>(room);
  char* options = reinterpret_cast<char*>(mended + entries.size() + 2);
  char* end = std::ranges::copy(find_entry(entries, kVariable), options).out;
  *std::ranges::copy(kOption, end).out = '\0';
  const auto is_replaced = [](std::string_view entry) { return entry.starts_with(kVariable); };
  char** last = std::ranges::remove_copy_if(entries, mended, is_replaced).out;
  last[0] = options;
  last[1] = nullptr;
  return mended;
}

}  // namespace waveprof::agent

// For a parent that has no agent, such as a static one.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" WAVEPROF_EXPORT __attribute__((no_sanitize("address"))) const char*
__asan_default_options() {
  return "verify_asan_link_order=0";
}
