#include "launch/gpu/vendor_library.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"

namespace waveprof::launch {

bool is_of_this_user_or_root(const std::string& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 && (file.st_uid == 0 || file.st_uid == geteuid());
}

VendorLibrary::VendorLibrary(const std::vector<std::string>& candidates, std::string_view remedy) {
  std::string reason;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) {
      path_ = candidate;
      return;
    }
    // A library that is there but does not load says more than one that is absent.
    if (reason.empty() || exists(candidate)) reason = dlerror();
  }
  fail("cannot load {}; {}", reason, remedy);
}

bool VendorLibrary::has(const std::string& name) const {
  return dlsym(handle_, name.c_str()) != nullptr;
}

void* VendorLibrary::address_of(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) fail("{} has no {}; it may be too old", path_, name);
  return address;
}

}  // namespace waveprof::launch
