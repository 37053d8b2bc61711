#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waveprof::launch {

// A program may have fewer privileges than the launcher, so of the libraries that it names, only
// these are loaded.
bool is_of_this_user_or_root(const std::string& path);

// A vendor's shared library, loaded at run time. It stays loaded: GPU runtimes leave threads and
// exit handlers behind.
class VendorLibrary {
 public:
  // Loads the first of `candidates` that can be; `remedy` ends the error when none can.
  VendorLibrary(const std::vector<std::string>& candidates, std::string_view remedy);

  const std::string& path() const { return path_; }
  void* handle() const { return handle_; }
  bool has(const std::string& name) const;

  // Calls a function that returns a status. The arguments' types must be the declared ones.
  template <class... Arguments>
  int call(const std::string& name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(address_of(name))(arguments...);
  }

  void* address_of(const std::string& name) const;

 private:
  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace waveprof::launch
