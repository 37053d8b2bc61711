#include "agent/operators/hidden_operators.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "agent/gpu/redirection.h"
#include "agent/operators/look_up.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::agent {
namespace {

struct Schema {
  const char* name;
  const char* overload;
  bool gradient_may_launch = false;
};

// `to` and `reshape` mostly change nothing, and otherwise call an operator that copies.
constexpr Schema kHidden[] = {
    {"aten::as_strided", ""},
    {"aten::empty", "memory_format"},
    {"aten::empty_like", ""},
    {"aten::empty_strided", ""},
    {"aten::narrow", ""},
    {"aten::permute", ""},
    {"aten::reshape", ""},
    {"aten::resolve_conj", ""},
    {"aten::result_type", "Scalar"},
    {"aten::t", ""},
    {"aten::to", "device"},
    {"aten::to", "dtype"},
    {"aten::to", "dtype_layout"},
    {"aten::transpose", "int"},
    {"aten::unsqueeze", ""},
    {"aten::_reshape_alias", "", true},
    {"aten::_unsafe_view", "", true},
    {"aten::expand", "", true},
    {"aten::select", "int", true},
    {"aten::slice", "Tensor", true},
    {"aten::view", "", true},
};
constexpr Schema kNeverObserved = {"aten::size", "int"};

// c10::Dispatcher::OperatorDef, for each of those.
using Entries = std::array<uintptr_t, std::size(kHidden)>;

// Null where the operator is observed.
constinit std::atomic<bool*> flags[std::size(kHidden)] = {};

void show(bool only_with_gradients) {
  for (size_t i = 0; i < std::size(kHidden); ++i) {
    if (only_with_gradients && !kHidden[i].gradient_may_launch) continue;
    if (bool* is_observed = flags[i].exchange(nullptr)) std::atomic_ref(*is_observed).store(true);
  }
}

// at::RecordFunctionCallback comes on the stack. This passes it on with room to spare.
struct AnyObserver {
  uint64_t words[8];
};

constexpr const char* kAdders[] = {"_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE",
                                   "_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE"};
void* real_adders[std::size(kAdders)] = {};

template <size_t which>
uint64_t add_other_observer(AnyObserver observer) {
  show(false);
  return reinterpret_cast<uint64_t (*)(AnyObserver)>(real_adders[which])(observer);
}

bool watch_for_other_observers(void* library) {
  for (size_t i = 0; i < std::size(kAdders); ++i) real_adders[i] = dlsym(library, kAdders[i]);
  const Redirection functions[] = {
      {kAdders[0], real_adders[0], reinterpret_cast<void*>(add_other_observer<0>)},
      {kAdders[1], real_adders[1], reinterpret_cast<void*>(add_other_observer<1>)}};
  return redirect(functions, InnerCalls::kRedirected);
}

// c10::OperatorHandle. A destructor makes it come back by address, as PyTorch's does.
struct Handle {
  uintptr_t entry;
  uintptr_t iterator;
  ~Handle() {}  // NOLINT(modernize-use-equals-default): it must not be trivial
};

class Dispatcher {
 public:
  explicit Dispatcher(void* library) {
    void* (*singleton)() = nullptr;
    void* handles_destructor = nullptr;
    if (look_up(library, "_ZN3c1010Dispatcher13realSingletonEv", singleton) &&
        look_up(library, "_ZN3c1010Dispatcher17findSchemaOrThrowEPKcS2_", find_) &&
        look_up(library, "_ZN3c1014OperatorHandleD1Ev", handles_destructor)) {
      object_ = singleton();
    }
  }

  // 0 if there is none.
  uintptr_t entry_of(const Schema& schema) const {
    try {
      return object_ != nullptr ? find_(object_, schema.name, schema.overload).entry : 0;
    } catch (...) {
      return 0;
    }
  }

 private:
  void* object_ = nullptr;
  Handle (*find_)(void*, const char*, const char*) = nullptr;
};

// An entry ends with the flag, the count of its definitions, which is 1, and that with its kernels.
// Gives the offset at which every entry looks so, with the value that its flag must have; else 0.
size_t offset_of_flag(const Entries& observed, uintptr_t unobserved) {
  constexpr size_t kMostBytes = 32 << 10;
  constexpr uint64_t kMostKernels = 1000;
  binary::OwnMemory memory;
  for (size_t offset = sizeof(uint64_t); offset < kMostBytes; offset += sizeof(uint64_t)) {
    const auto ends_with = [&](uintptr_t entry, uint8_t flag) {
      uint64_t words[3] = {};
      return memory.read(entry + offset, words, sizeof words) && uint8_t(words[0]) == flag &&
             words[1] == 1 && words[2] >= 1 && words[2] < kMostKernels;
    };
    if (ends_with(unobserved, 0) &&
        std::ranges::all_of(observed, [&](uintptr_t entry) { return ends_with(entry, 1); })) {
      return offset;
    }
  }
  return 0;
}

}  // namespace

void hide_views(void* library) {
  const Dispatcher dispatcher(library);
  Entries entries{};
  std::ranges::transform(kHidden, entries.begin(),
                         [&](const Schema& schema) { return dispatcher.entry_of(schema); });
  const uintptr_t unobserved = dispatcher.entry_of(kNeverObserved);
  if (unobserved == 0 || std::ranges::count(entries, 0) > 0) return;
  const size_t offset = offset_of_flag(entries, unobserved);
  if (offset == 0 || !watch_for_other_observers(library)) return;
  for (size_t i = 0; i < entries.size(); ++i) {
    bool* is_observed = reinterpret_cast<bool*>(entries[i] + offset);
    std::atomic_ref(*is_observed).store(false);
    flags[i] = is_observed;
  }
}

void show_views_with_gradients() {
  static constinit std::atomic<bool> is_done = false;
  if (!is_done.load(std::memory_order_relaxed) && !is_done.exchange(true)) show(true);
}

}  // namespace waveprof::agent
