#include "agent/settings.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "agent/agent.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

// NAME=value strings, each ended by a zero byte, then an empty one.
constinit const char* settings = "";

void keep(const auto& for_each_variable) {
  size_t bytes = 1;
  for_each_variable([&](std::string_view entry) {
    if (entry.starts_with(variable::kOwnPrefix)) bytes += entry.size() + 1;
  });
  void* copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  auto* end = static_cast<char*>(copy);
  for_each_variable([&](std::string_view entry) {
    if (entry.starts_with(variable::kOwnPrefix)) end += entry.copy(end, entry.size()) + 1;
  });
  settings = static_cast<const char*>(copy);
}

}  // namespace

void load_settings_from_environment() {
  keep([](const auto& visit) {
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) visit(*entry);
  });
}

void load_settings_from_block(const char* block) {
  keep([block](const auto& visit) {
    for (const char* entry = block; *entry != '\0'; entry += std::strlen(entry) + 1) visit(entry);
  });
}

const char* setting(std::string_view name) {
  for (const char* entry = settings; *entry != '\0'; entry += std::strlen(entry) + 1) {
    if (std::string_view(entry).starts_with(name) && entry[name.size()] == '=') {
      return entry + name.size() + 1;
    }
  }
  return nullptr;
}

int64_t number_setting(std::string_view name, int64_t otherwise) {
  const char* text = setting(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
}

}  // namespace waveprof::agent
