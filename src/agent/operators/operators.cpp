// PyTorch calls its RecordFunction observers around every operator, autograd node and
// record_function block. These are registered by looking up functions in the loaded library, so
// they need none of PyTorch's headers, and leave torch.profiler free for the script.
#include "agent/operators/operators.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "agent/beats.h"
#include "agent/gpu/own_time.h"
#include "agent/operators/hidden_operators.h"
#include "agent/operators/inputs.h"
#include "agent/operators/look_up.h"
#include "agent/operators/modules.h"
#include "agent/operators/names.h"
#include "agent/operators/observer_switch.h"
#include "agent/operators/site.h"
#include "agent/operators/tensor_memory.h"
#include "agent/operators/triton_arguments.h"
#include "agent/ranges.h"
#include "agent/stream.h"
#include "agent/visiting.h"
#include "base/variables.h"
#include "model/shared_names.h"

namespace waveprof::agent {
namespace {

using model::Span;
using OperatorTime = OwnTime<model::kOwnTimeInOperators>;

// at::ObserverContext: an observer's own state for one call, which PyTorch deletes.
struct CallState {
  virtual ~CallState() = default;
  uint64_t range = 0;
};

// at::RecordScope
enum Scope : uint8_t { kFunction = 0, kBackwardFunction = 1, kUser = 7 };

// at::RecordFunctionCallback
struct Observer {
  std::unique_ptr<CallState> (*on_start)(const RecordFunction&);
  void (*on_end)(const RecordFunction&, CallState*);
  double sampling_probability = 1;
  bool scopes[10] = {};
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
};

constexpr uint32_t kMaxDepth = 128;

// Set once, before the observers are added.
const char* (*name_of)(const RecordFunction*) = nullptr;
std::optional<TorchLayout> torch;
bool records_views = false;
std::atomic<bool> has_python = false;

constinit std::atomic<int> graph_captures = 0;

struct OpenOperator {
  const void* call;
  PythonFrame frame;
  bool makes_parameters = false;
  bool is_built_in = false;  // it runs no Python code, unless for a subclass of tensors
};

// Too large for the initial-exec model, and never used from a signal handler.
struct OpenOperators {
  Stream stream{model::Domain::kOperator};
  OpenOperator calls[kMaxDepth] = {};
  bool is_in_compiler = false;
};
__thread OpenOperators open_operators;

bool is_wanted() {
  return collecting() || is_capturing_graph();
}

// The frame that calls an operator now, unless it called the one around it.
PythonFrame new_caller(const OpenOperators& open, PythonFrame frame) {
  const uint32_t depth = open.stream.depth();
  return depth > 0 && open.calls[depth - 1].frame == frame ? PythonFrame{} : frame;
}

// The compiler runs operators by the thousand, on tensors that do not exist. One mark for each time
// that it starts says what matters of them.
bool is_compiling(OpenOperators& open, const Site& site) {
  if (std::exchange(open.is_in_compiler, site.is_in_compiler) == site.is_in_compiler) {
    return site.is_in_compiler;
  }
  if (!site.is_in_compiler || !collecting()) return site.is_in_compiler;
  const uint64_t now = ticks();
  emit(Span{.start = now,
            .end = now,
            .name = intern("torch.compile"),
            .domain = model::Domain::kRange,
            .flags = Span::kMark,
            .site = site.json},
       Clock::kTicks);
  return true;
}

void enter(OpenOperators& open, OpenOperator call, model::StringId name,
           const capture::SpanFacts& facts, uint32_t flags) {
  if (open.stream.depth() == kMaxDepth) return count_loss("spans_nested_too_deep");
  if (!collecting()) flags |= Span::kLaunchOnly;
  open.calls[open.stream.depth()] = call;
  open.stream.enter(name, ticks());
  if (is_set(facts.details) || is_set(facts.site) || facts.value != 0 || flags != 0) {
    open.stream.add_facts(facts, flags);
  }
}

// A call is not found if it was passed over, or began on another thread as asynchronous ones do.
void leave(const void* call) {
  OpenOperators& open = open_operators;
  for (uint32_t depth = open.stream.depth(); depth-- > 0;) {
    if (open.calls[depth].call == call) return open.stream.leave_to(depth, ticks());
  }
}

// 1 plus the sequence number, or 0.
uint64_t sequence_value(const RecordFunction& call) {
  return torch ? torch->sequence_number_of(call) + 1 : 0;
}

std::unique_ptr<CallState> on_operator(const RecordFunction& call) {
  const OperatorTime own_time;
  const uint64_t sequence = sequence_value(call);
  if (sequence > 1) show_views_with_gradients();
  if (!is_wanted()) return nullptr;
  const char* const text = name_of(&call);
  const OperatorName name = operator_name(text);
  // A view launches nothing, but its gradient may, and that gets its module from the view.
  const bool is_dispensable = name.is_view && !records_views;
  if (is_dispensable && sequence == 0) return nullptr;
  OpenOperators& open = open_operators;
  const PythonFrame frame = has_python ? PythonFrame::innermost() : PythonFrame{};
  const PythonFrame caller = new_caller(open, frame);
  if (is_dispensable && !caller) return nullptr;
  if (caller && take_turn_to_identify_parameters()) identify_parameters_again();
  const Site site = caller ? site_of(caller) : Site{};
  if (caller ? is_compiling(open, site) : open.is_in_compiler) return nullptr;
  const model::StringId details = torch && !is_dispensable
                                      ? describe_inputs(*torch, torch->inputs_of(call))
                                      : model::StringId{};
  const uint32_t depth = open.stream.depth();
  const bool makes_parameters =
      caller ? site.makes_parameters : depth > 0 && open.calls[depth - 1].makes_parameters;
  enter(open, {&call, frame, makes_parameters, std::strncmp(text, "aten::", 6) == 0}, name.id,
        {details, site.json, sequence}, 0);
  return nullptr;
}

std::unique_ptr<CallState> on_backward_node(const RecordFunction& call) {
  const OperatorTime own_time;
  OpenOperators& open = open_operators;
  if (!is_wanted() || open.is_in_compiler) return nullptr;
  const PythonFrame frame = has_python ? PythonFrame::innermost() : PythonFrame{};
  enter(open, {&call, frame}, intern(name_of(&call)), {.value = sequence_value(call)},
        Span::kBackward);
  return nullptr;
}

void on_end(const RecordFunction& call, CallState* /*state*/) {
  leave(&call);
}

// Blocks need not nest: coroutines take turns, and a collective's block ends on another thread.
std::unique_ptr<CallState> on_block(const RecordFunction& call) {
  if (!collecting()) {
    beat_for_range(name_of(&call), true);
    return nullptr;
  }
  auto state = std::make_unique<CallState>();
  state->range = waveprof_range_start(name_of(&call));
  return state;
}

void on_block_end(const RecordFunction& /*call*/, CallState* state) {
  if (state != nullptr) waveprof_range_stop(state->range);
}

void add_observers(void* library) {
  uint64_t (*add)(Observer) = nullptr;
  if (!look_up(library, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", add) ||
      !look_up(library, "_ZNK2at14RecordFunction4nameEv", name_of)) {
    return note("this version of PyTorch is not known, so its operators are not recorded");
  }
  torch = TorchLayout::measure(library);
  if (!torch) note("this version of PyTorch is not known, so operators have no shapes");
  records_views = number_setting(variable::kEveryOperator, 0) != 0;
  has_python = PythonFrame::find_layout();
  watch_tensor_memory(library, torch);
  bool (*has_observers)() = nullptr;
  const bool is_alone =
      look_up(library, "_ZN2at12hasCallbacksEv", has_observers) && !has_observers();
  const auto add_for = [add](Scope scope, Observer observer) {
    observer.scopes[scope] = true;
    return add(observer);
  };
  const Observers observers{
      add_for(kFunction,
              {.on_start = on_operator, .on_end = on_end, .needs_inputs = torch.has_value()}),
      add_for(kBackwardFunction, {on_backward_node, on_end}),
      add_for(kUser, {on_block, on_block_end})};
  if (is_visiting()) return observe_only_while_collecting(library, observers);
  // A program without Python is already running, on threads whose observers cannot be seen.
  if (torch && has_python && is_alone && !records_views) hide_views(library);
}

}  // namespace

void count_graph_captures(int change) {
  graph_captures += change;
}

void forget_graph_captures() {
  graph_captures = 0;
}

bool is_capturing_graph() {
  return graph_captures.load(std::memory_order_relaxed) > 0;
}

void enter_launch(const char* kernel) {
  if (!has_python || kernel == nullptr || !is_wanted()) return;
  OpenOperators& open = open_operators;
  const PythonFrame caller = new_caller(open, PythonFrame::innermost());
  if (!caller) return;
  const Site site = site_of(caller);
  if (is_compiling(open, site)) return;
  thread_local std::vector<TorchValue> tensors;
  find_triton_tensors(caller, tensors);
  const model::StringId details = torch ? describe_inputs(*torch, tensors) : model::StringId{};
  enter(open, {&open, caller}, intern(kernel), {details, site.json}, 0);
}

bool add_python_site(model::MemoryEvent& event) {
  const OpenOperators& open = open_operators;
  const uint32_t depth = open.stream.depth();
  const OpenOperator around = depth > 0 ? open.calls[depth - 1] : OpenOperator{};
  Site site{.makes_parameters = around.makes_parameters};
  if (!around.is_built_in || !has_python) {
    // CuPy and JAX have lines too, but no operators.
    static const bool has_frames = has_python || PythonFrame::find_layout();
    if (!has_frames) return false;
    const PythonFrame caller = new_caller(open, PythonFrame::innermost());
    if (caller) site = site_without_gil(caller);
  }
  event.site = site.json;
  if (site.makes_parameters) event.flags |= model::MemoryEvent::kParameter;
  return true;
}

void leave_launch() {
  if (has_python) leave(&open_operators);
}

}  // namespace waveprof::agent

void waveprof_watch_operators() {
  using namespace waveprof;
  static std::atomic<bool> waiting = true;
  if (!waiting || agent::number_setting(variable::kOperators, 0) == 0) return;
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr && waiting.exchange(false)) agent::add_observers(library);
}
