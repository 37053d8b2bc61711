#pragma once

#include <dlfcn.h>

#include <atomic>

namespace waveprof::agent {

// The definition that one of ours replaces. Call get() at start-up if a signal handler may need it.
template <class Function>
class NextFunction {
 public:
  constexpr explicit NextFunction(const char* name, const char* version = nullptr)
      : name_(name), version_(version) {}

  Function* get() {
    if (address_.load(std::memory_order_relaxed) == nullptr) {
      address_ = version_ == nullptr ? dlsym(RTLD_NEXT, name_) : dlvsym(RTLD_NEXT, name_, version_);
    }
    return reinterpret_cast<Function*>(address_.load(std::memory_order_relaxed));
  }

  template <class... Arguments>
  auto operator()(Arguments... arguments) {
    return get()(arguments...);
  }

 private:
  const char* name_;
  const char* version_;
  std::atomic<void*> address_ = nullptr;
};

// The same for a function of a library that may have come by dlopen, which RTLD_NEXT does not
// reach. The libraries that `caller` links to have the definition then. Null if nobody has it.
inline void* replaced_definition(const char* name, const void* ours, const void* caller) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  Dl_info place{};
  void* library =
      dladdr(caller, &place) != 0 ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  return found != ours ? found : nullptr;
}

}  // namespace waveprof::agent
