// What the wrappers of other libraries' functions share. Any thread may use these, even before
// this library's constructors have run.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstring>

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "agent/guards.h"
#include "agent/stream.h"

namespace waveprof::agent {

// The definition of `name` that a preloaded wrapper hides. Python loads its modules' libraries
// privately, where RTLD_NEXT does not look, so every loaded library is asked in turn.
inline void* find_wrapped(const char* name) {
  const KeptErrno kept;
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  struct Search {
    size_t wanted;
    size_t position;
    FixedText<4096> path;
  };
  const auto copy_path = [](dl_phdr_info* library, size_t, void* data) {
    Search& search = *static_cast<Search*>(data);
    if (search.position++ != search.wanted) return 0;
    search.path.add(library->dlpi_name);
    return 1;
  };
  // dlopen must not be called while the list is being walked. Position 0 is the program.
  void* found = nullptr;
  for (size_t position = 1; found == nullptr; ++position) {
    Search search{position, 0, {}};
    if (dl_iterate_phdr(copy_path, &search) == 0) break;
    if (std::strstr(search.path.c_str(), "/libwaveprof-") != nullptr) continue;
    if (void* library = dlopen(search.path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      found = dlsym(library, name);
      // The library stays open if it has the function, whose address is kept.
      if (found == nullptr) dlclose(library);
    }
  }
  dlerror();
  return found;
}

// A function that is looked up, and whose name is interned, when first needed.
class Wrapped {
 public:
  constexpr explicit Wrapped(const char* symbol, const char* shown = nullptr)
      : symbol_(symbol), shown_(shown != nullptr ? shown : symbol) {}

  // Null if no library has it.
  template <class Function>
  Function* as() {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) [[unlikely]] {
      address_.store(address = find_wrapped(symbol_), std::memory_order_relaxed);
    }
    return reinterpret_cast<Function*>(address);
  }

  model::StringId name() {
    model::StringId id = name_.load(std::memory_order_relaxed);
    if (!is_set(id)) name_.store(id = intern(shown_), std::memory_order_relaxed);
    return id;
  }

 private:
  const char* symbol_;
  const char* shown_;
  std::atomic<void*> address_ = nullptr;
  std::atomic<model::StringId> name_ = model::StringId{};
};

// The time of a span's start or end.
inline uint64_t boundary() {
  const uint64_t now = ticks();
  measure_at(now);
  return now;
}

// A span's details: {"`key`": `number`}.
inline model::StringId number_detail(const char* key, uint64_t number) {
  FixedText<64> json;
  return intern(json.add("{\"").add(key).add("\":").add(number).add("}").view());
}

}  // namespace waveprof::agent
