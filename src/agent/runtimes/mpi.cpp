// Wrappers of MPI's C and Fortran (mpif.h and `use mpi`) functions. A span's value is the bytes
// that this rank contributed or received, and its details name the peer or the root.
#include <tuple>

#include "agent/runtimes/mpi_message.h"
#include "agent/runtimes/wrapping.h"

// A caller that passes fewer leaves words of its own frame here, which the callee never reads.
#define WAVEPROF_WORDS                                                                            \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
      Word m

namespace waveprof::agent::mpi {
namespace {

constexpr int kSuccess = 0;
constexpr int kOtherError = 16;

// An implementation may call its own public functions, and Fortran's call C's.
WAVEPROF_THREAD_LOCAL bool inside = false;
// A call is written as it begins, so the capture has one that never returns.
WAVEPROF_THREAD_LOCAL Stream calls{model::Domain::kMpi};

// A long loop of tests would fill the disk, so after its first calls the rest share spans.
constexpr uint64_t kSeparateTests = 1'000;
constexpr uint64_t kPollGapTicks = 20'000;
constexpr uint64_t kLongestPollTicks = 100'000'000;

struct Polling {
  model::Span shared;  // not written yet, if it has a name
  uint64_t shared_calls;
  uint64_t calls_in_loop;
  uint64_t last_end;
};
WAVEPROF_THREAD_LOCAL Polling polling{};

void write_shared_poll() {
  if (!is_set(polling.shared.name)) return;
  emit(polling.shared, Clock::kTicks);
  if (polling.shared_calls > 1) count_loss("mpi_tests_merged", polling.shared_calls - 1);
  polling.shared.name = {};
}

void end_polling() {
  write_shared_poll();
  polling.calls_in_loop = 0;
}

void add_poll(const model::Span& span) {
  if (span.start - polling.last_end > kPollGapTicks) write_shared_poll();
  polling.last_end = span.end;
  if (++polling.calls_in_loop <= kSeparateTests) return emit(span, Clock::kTicks);
  if (span.name != polling.shared.name || span.end - polling.shared.start > kLongestPollTicks) {
    write_shared_poll();
    polling.shared = span;
    polling.shared_calls = 0;
  }
  polling.shared.end = span.end;
  ++polling.shared_calls;
}

class PollFlusher final : public Listener {
  void thread_ending() override { end_polling(); }
  void stopping() override { end_polling(); }
  void forked() override { polling = {}; }
};
constinit PollFlusher poll_flusher;

// Fortran puts the error code after C's arguments, and so in a different place for each call. Its
// handles are checked by the call itself, which by default does not return from an error.
int traced(Wrapped& function, Shape shape, Language language, Arguments arguments) {
  const auto real = function.as<int(WAVEPROF_WORDS)>();
  if (real == nullptr) return kOtherError;
  const Reentry reentry(inside);
  if (reentry.nested() || (!collecting() && shape != Shape::kInit)) {
    return std::apply(real, arguments);
  }
  Status status{};
  if (shape == Shape::kReceive && language != Language::kFortran) supply_status(arguments, status);
  model::Span span{.name = function.name(), .domain = model::Domain::kMpi};
  const bool is_entered = collecting() && shape != Shape::kPoll;
  if (is_entered) end_polling();
  span.start = boundary();
  if (is_entered) calls.enter(span.name, span.start);
  const int result = std::apply(real, arguments);
  span.end = boundary();
  if (result == kSuccess || language == Language::kFortran) {
    if (shape == Shape::kInit && active()) {
      learn_implementation();
      add_listener(poll_flusher);
    }
    const Message message = describe(shape, arguments, language);
    span.value = message.bytes;
    if (message.rank >= 0) span.details = number_detail(message.role, message.rank);
  }
  if (shape == Shape::kPoll) {
    add_poll(span);
  } else if (is_entered) {
    calls.add_facts({.details = span.details, .value = span.value}, 0);
    calls.leave_to(0, span.end);
  }
  return result;
}

// A program that tests whether a _c function exists, as mpi4py does, finds ours even if its MPI has
// none. It then gets the plain function.
int traced_large(Wrapped& large, Wrapped& plain, Shape shape, std::string_view kinds,
                 Arguments arguments, std::atomic<bool>& is_missing) {
  if (!is_missing && large.as<void()>() != nullptr) {
    return traced(large, shape, Language::kLargeC, arguments);
  }
  is_missing = true;
  if (!narrow_counts(arguments, kinds)) return kOtherError;
  return traced(plain, shape, Language::kC, arguments);
}

}  // namespace

#define WAVEPROF_WRAPPER(symbol, shown, shape, language)                               \
  extern "C" WAVEPROF_EXPORT int symbol(WAVEPROF_WORDS) {                              \
    static constinit Wrapped function(#symbol, shown);                                 \
    return traced(function, shape, language, {a, b, c, d, e, f, g, h, i, j, k, l, m}); \
  }
#define WAVEPROF_MPI(name, lower, shape)                                 \
  WAVEPROF_WRAPPER(MPI_##name, "MPI_" #name, Shape::shape, Language::kC) \
  WAVEPROF_WRAPPER(mpi_##lower##_, "MPI_" #name, Shape::shape, Language::kFortran)
#include "agent/runtimes/mpi_calls.def"

#define WAVEPROF_MPI_LARGE(name, shape, kinds)                                \
  extern "C" WAVEPROF_EXPORT int MPI_##name##_c(WAVEPROF_WORDS) {             \
    static constinit Wrapped large("MPI_" #name "_c", "MPI_" #name);          \
    static constinit Wrapped plain("MPI_" #name, "MPI_" #name);               \
    static constinit std::atomic<bool> is_missing = false;                    \
    return traced_large(large, plain, Shape::shape, kinds,                    \
                        {a, b, c, d, e, f, g, h, i, j, k, l, m}, is_missing); \
  }
#include "agent/runtimes/mpi_large_calls.def"

}  // namespace waveprof::agent::mpi
