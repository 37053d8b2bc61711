// A SIMULATED rocprofiler-register. Like AMD's, it looks for the SDK only if a tool is there or is
// named, and ends the process if it then finds none.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

void* find_entry_of_sdk() {
  constexpr char kEntry[] = "rocprofiler_set_api_table";
  if (void* entry = dlsym(RTLD_DEFAULT, kEntry)) return entry;
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(find_entry_of_sdk), &own);
  const std::string path = own.dli_fname;
  for (const std::string& folder : {std::string(), path.substr(0, path.rfind('/') + 1)}) {
    void* library = dlopen((folder + "librocprofiler-sdk.so").c_str(), RTLD_LAZY | RTLD_GLOBAL);
    if (library != nullptr) return dlsym(library, kEntry);
  }
  return nullptr;
}

}  // namespace

extern "C" int rocprofiler_register_library_api_table(const char* name, void* /*import*/,
                                                      uint32_t /*version*/, void** /*tables*/,
                                                      uint64_t /*count*/, void* /*id*/) {
  constexpr int kNoTools = 1;
  if (std::getenv("ROCPROFILER_REGISTER_ENABLED") != nullptr) return kNoTools;
  if (std::getenv("ROCP_TOOL_LIBRARIES") == nullptr &&
      dlsym(RTLD_DEFAULT, "rocprofiler_configure") == nullptr) {
    return kNoTools;
  }
  void* entry = find_entry_of_sdk();
  if (entry == nullptr) {
    std::fputs("simulated SDK rejected a tool where there is no SDK\n", stderr);
    std::abort();
  }
  return reinterpret_cast<int (*)(const char*)>(entry)(name);
}
