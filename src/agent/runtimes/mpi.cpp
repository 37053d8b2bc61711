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

// A loop of tests would fill the disk, so tests that follow each other closely share one span.
constexpr uint64_t kPollGapTicks = 5'000;
constexpr uint64_t kLongestPollTicks = 100'000'000;
WAVEPROF_THREAD_LOCAL model::Span polling{};
WAVEPROF_THREAD_LOCAL uint64_t poll_count = 0;

void end_polling() {
  if (!is_set(polling.name)) return;
  if (poll_count > 1) polling.details = number_detail("calls", poll_count);
  emit(polling, Clock::kTicks);
  polling.name = {};
}

void add_poll(const model::Span& span) {
  if (span.name == polling.name && span.start - polling.end < kPollGapTicks &&
      span.end - polling.start < kLongestPollTicks) {
    polling.end = span.end;
    ++poll_count;
    return;
  }
  end_polling();
  polling = span;
  poll_count = 1;
}

class PollFlusher final : public Listener {
  void thread_ending() override { end_polling(); }
  void stopping() override { end_polling(); }
  void forked() override { polling.name = {}; }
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
  if (shape == Shape::kReceive && language == Language::kC) supply_status(arguments, status);
  model::Span span{.name = function.name(), .domain = model::Domain::kMpi};
  const bool recorded = collecting();
  span.start = boundary();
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
  } else if (recorded) {
    end_polling();
    emit(span, Clock::kTicks);
  }
  return result;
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

}  // namespace waveprof::agent::mpi
