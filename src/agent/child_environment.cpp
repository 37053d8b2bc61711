#include "agent/child_environment.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>

#include <algorithm>

#include "agent/agent.h"
#include "agent/guards.h"
#include "agent/lifecycle.h"
#include "agent/part_file.h"

namespace waveprof::agent {
namespace {

constexpr std::string_view kSanitizerVariable = "ASAN_OPTIONS=";
constexpr std::string_view kSanitizerOption = ":verify_asan_link_order=0";
constexpr std::string_view kPreloadVariable = "LD_PRELOAD=";

constinit const char* own_path = nullptr;

// The loader's lock may not be taken after fork.
[[gnu::constructor(101)]] void find_own_path() {
  Dl_info library{};
  if (dladdr(static_cast<void*>(&own_path), &library) != 0) own_path = library.dli_fname;
}

bool is_ours(std::string_view libraries) {
  return libraries.find("libwaveprof-") != std::string_view::npos;
}

bool can_load_us(const char* program) {
  if (is_confined() || own_path == nullptr) return true;
  const KeptErrno kept;
  if (syscall(SYS_access, own_path, R_OK) != 0) return false;
  char head[EI_NIDENT] = {};
  PartFile(program, O_RDONLY | O_NONBLOCK | O_NOCTTY).read(head);
  return !std::string_view(head, sizeof head).starts_with(ELFMAG) || head[EI_CLASS] != ELFCLASS32;
}

std::string_view find_entry(std::span<char* const> entries, std::string_view start) {
  const auto found = std::ranges::find_if(
      entries, [start](std::string_view entry) { return entry.starts_with(start); });
  return found != entries.end() ? *found : start;
}

// Returns the end of the copy.
char* copy_without_our_libraries(std::string_view entry, char* into) {
  into = std::ranges::copy(kPreloadVariable, into).out;
  for (entry.remove_prefix(kPreloadVariable.size()); !entry.empty();) {
    const size_t length = std::min(entry.find_first_of(": "), entry.size() - 1) + 1;
    const std::string_view library = entry.substr(0, length);
    if (!is_ours(library)) into = std::ranges::copy(library, into).out;
    entry.remove_prefix(length);
  }
  return into;
}

}  // namespace

ChildEnvironment::ChildEnvironment(const char* program, char* const* environment)
    : original_(environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  entries_ = {environment, count};
  entry_ = find_entry(entries_, kPreloadVariable);
  if (!is_ours(entry_)) return;
  if (!can_load_us(program)) {
    mend_ = Mend::kPreload;
    return;
  }
  entry_ = find_entry(entries_, kSanitizerVariable);
  if (!entry_.ends_with(kSanitizerOption.substr(1))) mend_ = Mend::kSanitizerOptions;
}

size_t ChildEnvironment::bytes() const {
  return (entries_.size() + 2) * sizeof(char*) + entry_.size() + kSanitizerOption.size() + 1;
}

char* const* ChildEnvironment::mended(void* room) const {
  auto** entries = static_cast<char**>(room);
  char* replacement = reinterpret_cast<char*>(entries + entries_.size() + 2);
  if (mend_ == Mend::kPreload) {
    *copy_without_our_libraries(entry_, replacement) = '\0';
  } else {
    *std::ranges::copy(kSanitizerOption, std::ranges::copy(entry_, replacement).out).out = '\0';
  }
  char** last = std::ranges::remove_copy(entries_, entries, entry_.begin()).out;
  last[0] = replacement;
  last[1] = nullptr;
  return entries;
}

}  // namespace waveprof::agent

// For a parent that has no agent, such as a static one.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" WAVEPROF_EXPORT __attribute__((no_sanitize("address"))) const char*
__asan_default_options() {
  return "verify_asan_link_order=0";
}
