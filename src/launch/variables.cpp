#include "launch/variables.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::launch {

std::string collector_library(std::string_view name) {
  return installed_path(fmt::format("lib/waveprof/libwaveprof-{}.so", name));
}

// glibc expands $LIB to a folder that is one or two deep. Where /usr lacks it, as on NixOS, the
// loader does not find its own libc this way either.
std::string for_glibc_only(const std::string& path) {
  static const std::string detour = "/usr/$LIB/../../..";
  static const bool leads_to_root = [] {
    Dl_info libc{};
    return dladdr(reinterpret_cast<void*>(&gnu_get_libc_version), &libc) != 0 &&
           dlopen((detour + libc.dli_fname).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  }();
  return leads_to_root && path.starts_with('/') ? detour + path : path;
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
