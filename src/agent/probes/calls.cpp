// This runs at every call of the program, with its vector registers live and perhaps inside its
// signal handlers. So it is compiled for general registers only, and all that leaves this file or
// call_tree.cpp goes through slowly().
#include "agent/probes/calls.h"

#include <sys/mman.h>

#include <utility>

#include "agent/lifecycle.h"
#include "agent/probes/call_tree.h"
#include "agent/probes/hooks.h"
#include "agent/probes/own_work.h"
#include "agent/probes/return_stubs.h"
#include "agent/probes/throttle.h"
#include "agent/stream.h"

namespace waveprof::agent::probes {
namespace {

using binary::patch::Site;

constexpr auto kRelaxed = std::memory_order_relaxed;
// Later tail calls replace each other, so that a machine of states runs in bounded memory.
constexpr uint32_t kMaxTailCalls = 8;

struct OpenCall {
  uint64_t position;  // on the stack; see Lane::position_of
  Site* site;
  uint64_t start;
  uint32_t stream_depth;
  uint32_t node;  // in the call tree, or 0 if the call went to the stream
};

// The open calls of one thread. A signal handler that interrupts a probe uses the next lane.
struct Lane {
  uint64_t busy_at = 0;  // the stack pointer of the probe that is using the lane
  uint64_t stack_top = 0;
  OpenCall* calls = nullptr;
  uint32_t depth = 0;
  uint32_t capacity = 0;
  CallTree* tree = nullptr;
  Stream stream;

  // A call is over once the stack is back at its position. Other stacks, of coroutines and signal
  // handlers, wrap around to lie below the thread's own, so their calls nest inside its calls.
  uint64_t position_of(uint64_t address) const { return address - stack_top; }
  OpenCall& top() const { return calls[depth - 1]; }
};

WAVEPROF_THREAD_LOCAL Lane lanes[3];
constinit binary::patch::RuntimeOptions options;
constinit uint64_t began_at = 0;
constinit bool only_traces = false;  // by the time-stamp counter, with no totals and no throttling

void recover_from_jump(Lane& lane);

// A lane is busy under a signal handler, but also after that handler left by longjmp.
[[gnu::noinline, gnu::cold]] Lane* find_free_lane(uint64_t sp) {
  if (in_own_work) return nullptr;
  const stack_t alternate = signal_stack();
  const auto height = [&](uint64_t address) {
    const bool is_main = address - reinterpret_cast<uint64_t>(alternate.ss_sp) >= alternate.ss_size;
    return std::pair(is_main, address);
  };
  for (Lane& lane : lanes) {
    if (lane.busy_at != 0 && height(sp) < height(lane.busy_at)) continue;
    if (lane.busy_at != 0) recover_from_jump(lane);
    return &lane;
  }
  slowly([] { count_loss("calls_in_nested_signal_handlers"); });
  return nullptr;
}

// Holds a lane for the length of one probe.
class Turn {
 public:
  explicit Turn(uint64_t sp)
      : Turn(lanes[0].busy_at == 0 && !in_own_work ? &lanes[0] : find_free_lane(sp), sp) {}
  Turn(Lane* free, uint64_t sp) : lane(free) {
    if (lane != nullptr) lane->busy_at = sp;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  ~Turn() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (lane != nullptr) lane->busy_at = 0;
  }

  Lane* const lane;
};

void grow(Lane& lane) {
  constexpr uint32_t kFirstCapacity = 512;
  const size_t old_bytes = lane.capacity * sizeof(OpenCall);
  const size_t bytes = old_bytes == 0 ? kFirstCapacity * sizeof(OpenCall) : 2 * old_bytes;
  void* calls = old_bytes == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                               : mremap(lane.calls, old_bytes, bytes, MREMAP_MAYMOVE);
  if (calls == MAP_FAILED) return;
  lane.calls = static_cast<OpenCall*>(calls);
  lane.capacity = bytes / sizeof(OpenCall);
  // A thread's descriptor lies just above its stack. Nothing lies above the first thread's.
  if (old_bytes == 0 && model::index_of(this_thread()) != static_cast<uint32_t>(getpid())) {
    lane.stack_top = reinterpret_cast<uint64_t>(__builtin_thread_pointer());
  }
}

[[gnu::always_inline]] inline bool is_ready(const Lane& lane, const Site& site) {
  return lane.depth < lane.capacity && site.name_id.load(kRelaxed) != 0 &&
         (options.totals_only == 0 || lane.tree != nullptr);
}

[[gnu::noinline, gnu::cold]] bool get_ready(Lane& lane, Site& site) {
  if (called_by_agent()) return false;
  slowly([&] {
    if (site.name_id == 0) site.name_id = model::index_of(intern(site.name));
    if (lane.depth == lane.capacity) grow(lane);
    if (options.totals_only != 0 && lane.tree == nullptr) lane.tree = CallTree::create();
    if (!is_ready(lane, site)) count_loss("calls_without_memory");
  });
  return is_ready(lane, site);
}

[[gnu::always_inline]] inline void write_word(Lane& lane, uint32_t operand, uint64_t now,
                                              const auto& write) {
  if (switches.measure == nullptr && lane.stream.fits(operand, now)) [[likely]] {
    return write();
  }
  slowly([write, now] {
    write();
    measure_at(now);
  });
}

// For everything but plain tracing.
[[gnu::noinline]] void account(Lane& lane, const OpenCall& call, uint64_t now) {
  if (call.start < began_at) return;  // from before a fork, or an earlier recording
  if (call.node != 0 && lane.tree->leave(call.node, now - call.start, now)) {
    slowly([&lane] { lane.tree->flush(); });
  }
  if (options.throttle_calls == 0) return;
  Site& site = *call.site;
  const uint64_t calls = site.calls.load(kRelaxed) + 1;
  site.calls.store(calls, kRelaxed);
  site.ticks.store(site.ticks.load(kRelaxed) + now - call.start, kRelaxed);
  if (calls >= options.throttle_calls) slowly([&site] { throttle_if_short(site, options); });
}

[[gnu::always_inline]] inline void close_top(Lane& lane, uint64_t now) {
  const OpenCall& call = lane.calls[--lane.depth];
  if (call.node == 0) {
    const uint32_t depth = call.stream_depth;
    write_word(lane, depth, now, [&lane, depth, now] { lane.stream.leave_to(depth, now); });
  }
  if ((call.node | options.throttle_calls) != 0) account(lane, call, now);
}

[[gnu::noinline]] void close_several(Lane& lane, uint64_t position, uint64_t now) {
  while (lane.depth > 0 && lane.top().position <= position) close_top(lane, now);
}

[[gnu::always_inline]] inline bool has_calls_up_to(const Lane& lane, uint64_t position) {
  return lane.depth > 0 && lane.top().position <= position;
}

[[gnu::noinline]] void prepare_tail_call(Lane& lane, uint64_t position, uint64_t now) {
  close_several(lane, position - 1, now);
  if (lane.depth > kMaxTailCalls &&
      lane.calls[lane.depth - kMaxTailCalls - 1].position == position) {
    close_top(lane, now);
  }
}

[[gnu::always_inline]] inline void open_call(Lane& lane, Site& site, uint64_t position,
                                             uint64_t now) {
  const model::StringId name{site.name_id.load(kRelaxed)};
  OpenCall& call = lane.calls[lane.depth];
  call = {position, &site, now, lane.stream.depth(), 0};
  if (options.totals_only != 0) {
    call.node = lane.tree->enter(lane.depth == 0 ? 0 : lane.top().node, name, now);
  }
  // A handler that leaves by longjmp may stop this at any point.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  ++lane.depth;
  if (call.node != 0) return;
  write_word(lane, model::index_of(name), now,
             [&lane, name, now] { lane.stream.enter(name, now); });
}

// The probe that was cut short may have written its word or not, so the depth is stated anew. The
// handlers that ran in the later lanes are over too.
void recover_from_jump(Lane& lane) {
  slowly([&lane] {
    const uint64_t now = ticks();
    close_several(lane, lane.position_of(lane.busy_at), now);
    if (options.totals_only == 0) {
      lane.stream.leave_to(lane.depth == 0 ? 0 : lane.top().stream_depth + 1, now);
    }
    for (Lane* later = &lane + 1; later != std::end(lanes); ++later) {
      close_several(*later, ~uint64_t{0}, now);
      later->busy_at = 0;
    }
    lane.busy_at = 0;
  });
}

[[gnu::always_inline]] inline bool is_plain(const Lane& lane) {
  return only_traces && switches.measure == nullptr && lane.busy_at == 0 && !in_own_work;
}

[[gnu::noinline]] const char* enter_function(Site* site, const uint64_t* slot) {
  if (!collecting()) return nullptr;
  const Turn turn(reinterpret_cast<uint64_t>(slot));
  if (turn.lane == nullptr) return nullptr;
  Lane& lane = *turn.lane;
  if (!is_ready(lane, *site) && !get_ready(lane, *site)) return nullptr;
  const uint64_t position = lane.position_of(reinterpret_cast<uint64_t>(slot));
  // A tail call returns through its caller's stub.
  const bool is_tail_call = is_stub(*slot);
  const char* stub = is_tail_call ? nullptr : stub_for(*slot);
  if (stub == nullptr && !is_tail_call) slowly([] { count_loss("calls_with_unseen_return"); });
  const uint64_t now = ticks();
  if (has_calls_up_to(lane, position)) [[unlikely]] {
    is_tail_call ? prepare_tail_call(lane, position, now) : close_several(lane, position, now);
  }
  open_call(lane, *site, position, now);
  return stub;
}

[[gnu::noinline]] void leave_function(uint64_t slot) {
  const Turn turn(slot);
  if (turn.lane == nullptr) return;
  Lane& lane = *turn.lane;
  const uint64_t now = ticks();
  const uint64_t position = lane.position_of(slot);
  while (has_calls_up_to(lane, position)) close_top(lane, now);
}

// pthread_exit, cancellation and exit() leave calls that never return.
void close_everything() {
  const OwnWork own;
  for (Lane& lane : lanes) close_several(lane, ~uint64_t{0}, ticks());
}

void finish_calls() {
  // When detaching, or in a signal handler, this may run in the middle of a probe.
  if (lanes[0].busy_at == 0) close_everything();
  const OwnWork own;
  CallTree::finish_all();
}

class Lifetime : public Listener {
  void thread_ending() override {
    const OwnWork own;
    close_everything();
    for (Lane& lane : lanes) {
      if (lane.tree != nullptr) std::exchange(lane.tree, nullptr)->destroy();
      if (lane.calls != nullptr) munmap(lane.calls, lane.capacity * sizeof(OpenCall));
      lane.calls = nullptr;
      lane.capacity = lane.busy_at = 0;
    }
  }

  // The parent answers for the calls that are open.
  void forked() override {
    began_at = ticks();
    CallTree::forget_all();
    for (Lane& lane : lanes) {
      lane.tree = nullptr;
      if (options.totals_only != 0) lane.depth = 0;
    }
    if (options.totals_only != 0) declare_buffered_records();
  }

  void stopping() override { finish_calls(); }
};

}  // namespace

void begin_calls(const binary::patch::RuntimeOptions& wanted) {
  static constinit Lifetime lifetime;
  if (began_at == 0) {
    waveprof_prepare_hooks();
    add_listener(lifetime);
    set_exit_flusher(finish_calls);
  }
  options = wanted;
  only_traces = switches.use_counter && options.totals_only == 0 && options.throttle_calls == 0;
  start_tick_rate();
  began_at = ticks();
  if (options.totals_only != 0) declare_buffered_records();
}

}  // namespace waveprof::agent::probes

using namespace waveprof;
using namespace waveprof::agent;
using namespace waveprof::agent::probes;

// Nearly every call is one word in the stream each way. These two do that without calling anything,
// and leave all else to the general functions.
const char* waveprof_enter_function(Site* site, const uint64_t* slot) {
  Lane& lane = lanes[0];
  if (collecting() && is_plain(lane)) [[likely]] {
    const Turn turn(&lane, reinterpret_cast<uint64_t>(slot));
    const uint64_t position = lane.position_of(reinterpret_cast<uint64_t>(slot));
    const uint64_t stub = first_stub_to_try(*slot);
    const uint32_t name = site->name_id.load(kRelaxed);
    if (returns_to(stub, *slot) && *slot != 0 && name != 0 && lane.depth < lane.capacity &&
        !has_calls_up_to(lane, position)) [[likely]] {
      const uint64_t now = capture::read_ticks(true);
      lane.calls[lane.depth] = {position, site, now, lane.stream.depth(), 0};
      if (lane.stream.fits(name, now)) [[likely]] {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        ++lane.depth;
        lane.stream.enter_fitting(model::StringId{name}, now);
        return code_of_stub(stub);
      }
    }
  }
  return enter_function(site, slot);
}

void waveprof_leave_function(uint64_t slot) {
  Lane& lane = lanes[0];
  if (is_plain(lane)) [[likely]] {
    const Turn turn(&lane, slot);
    const uint64_t position = lane.position_of(slot);
    const bool closes_one = has_calls_up_to(lane, position) && lane.top().node == 0 &&
                            (lane.depth == 1 || lane.calls[lane.depth - 2].position > position);
    if (closes_one) [[likely]] {
      const uint32_t depth = lane.top().stream_depth;
      const uint64_t now = capture::read_ticks(true);
      if (lane.stream.fits(depth, now)) [[likely]] {
        --lane.depth;
        return lane.stream.leave_fitting(depth, now);
      }
    }
  }
  leave_function(slot);
}

// A loop's position lies between its function's and those of the calls that it makes.
void waveprof_enter_loop(Site* site, uint64_t sp) {
  if (!collecting() || !site->enabled.load(kRelaxed)) return;
  const Turn turn(sp);
  if (turn.lane == nullptr) return;
  Lane& lane = *turn.lane;
  if (!is_ready(lane, *site) && !get_ready(lane, *site)) return;
  const uint64_t position = lane.position_of(sp) - 1;
  // Some loops cannot be kept from passing their entry on every turn.
  if (has_calls_up_to(lane, position - 1)) close_several(lane, position - 1, ticks());
  if (lane.depth > 0 && lane.top().site == site) return;
  const uint64_t now = ticks();
  close_several(lane, position, now);
  open_call(lane, *site, position, now);
}

void waveprof_leave_loop(Site* site, uint64_t sp) {
  const Turn turn(sp);
  if (turn.lane == nullptr) return;
  Lane& lane = *turn.lane;
  const uint64_t now = ticks();
  close_several(lane, lane.position_of(sp) - 1, now);
  // The loop has taken more stack.
  if (lane.depth > 0 && lane.top().site == site) close_top(lane, now);
}

void waveprof_close_abandoned(Site* /*unused*/, uint64_t sp) {
  const Turn turn(sp);
  if (turn.lane != nullptr) close_several(*turn.lane, turn.lane->position_of(sp) - 2, ticks());
}
