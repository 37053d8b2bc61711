#include "agent/libraries.h"

#include <dlfcn.h>
#include <link.h>

#include "agent/fixed_text.h"

namespace waveprof::agent {

void* entry_of_collector(const char* file_name, const char* entry) {
  Dl_info core{};
  if (dladdr(reinterpret_cast<const void*>(&active), &core) == 0) return nullptr;
  const std::string_view core_path = core.dli_fname;
  FixedText<4096> path;
  path.add(core_path.substr(0, core_path.rfind('/') + 1)).add(file_name);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  void* found = library != nullptr ? dlsym(library, entry) : nullptr;
  if (found == nullptr) warn(path.add(" is missing or damaged").view());
  return found;
}

const char* find_loaded_library(std::string_view name) {
  struct Search {
    std::string_view name;
    const char* found;
  } search{name, nullptr};
  const auto look = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    auto& search = *static_cast<Search*>(data);
    const std::string_view path = library->dlpi_name;
    if (!path.substr(path.rfind('/') + 1).starts_with(search.name)) return 0;
    search.found = library->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(look, &search);
  return search.found;
}

}  // namespace waveprof::agent
