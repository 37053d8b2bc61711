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

}  // namespace waveprof::agent
