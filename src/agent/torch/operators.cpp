// PyTorch calls its RecordFunction observers around every operator, autograd node and
// record_function block. This registers one by looking up two functions in the loaded library, so
// it needs neither PyTorch's headers nor Python, and leaves torch.profiler free for the script.
#include "agent/torch/operators.h"

#include <dlfcn.h>

#include <memory>

#include "agent/stream.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

struct RecordFunction;

// The layout of at::RecordFunctionCallback in ATen/record_function.h.
struct Observer {
  // The result would be the observer's own state for this call.
  std::unique_ptr<char> (*on_start)(const RecordFunction&);
  void (*on_end)(const RecordFunction&, void*);
  double sampling_probability = 1;
  bool scopes[10] = {true, true, true, true, true, true, true, true, true, true};
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
};

constexpr char kAddObserver[] = "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE";
constexpr char kNameOf[] = "_ZNK2at14RecordFunction4nameEv";
constexpr uint32_t kMaxDepth = 128;

const char* (*name_of)(const RecordFunction*) = nullptr;

// Too large for the initial-exec model, and never used from a signal handler.
struct OpenOperators {
  Stream stream{model::Domain::kOperator};
  const RecordFunction* calls[kMaxDepth] = {};
};
__thread OpenOperators open_operators;

std::unique_ptr<char> on_start(const RecordFunction& call) {
  if (!collecting()) return nullptr;
  OpenOperators& open = open_operators;
  if (open.stream.depth() == kMaxDepth) {
    count_loss("spans_nested_too_deep");
    return nullptr;
  }
  open.calls[open.stream.depth()] = &call;
  open.stream.enter(intern(name_of(&call)), ticks());
  return nullptr;
}

// A call is not found if it began while paused, or on another thread as asynchronous ones do.
void on_end(const RecordFunction& call, void*) {
  OpenOperators& open = open_operators;
  for (uint32_t depth = open.stream.depth(); depth-- > 0;) {
    if (open.calls[depth] == &call) return open.stream.leave_to(depth, ticks());
  }
}

}  // namespace

void watch_torch_operators() {
  static std::atomic<bool> waiting{number_setting(variable::kEveryOperator, 0) != 0};
  if (!waiting) return;
  void* torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (torch == nullptr || !waiting.exchange(false)) return;

  const auto add_observer = reinterpret_cast<uint64_t (*)(Observer)>(dlsym(torch, kAddObserver));
  name_of = reinterpret_cast<decltype(name_of)>(dlsym(torch, kNameOf));
  if (add_observer == nullptr || name_of == nullptr) {
    return warn("--torch-trace does not know this version of PyTorch; operators are not recorded");
  }
  add_observer({on_start, on_end});
}

}  // namespace waveprof::agent
