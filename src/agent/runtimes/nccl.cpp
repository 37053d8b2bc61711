// Wrappers of NCCL's and RCCL's calls. They only queue work, so a span is the host's share; its
// value is the bytes of the call's count, and its details name the peer or the root.
#include "agent/runtimes/wrapping.h"

namespace waveprof::agent {
namespace {

using Word = uintptr_t;

constexpr int kInternalError = 3;
constexpr int kNone = -1;
// By ncclDataType_t.
constexpr uint8_t kTypeSizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};

WAVEPROF_THREAD_LOCAL bool inside = false;
// A call is written as it begins, so the capture has one that never returns.
WAVEPROF_THREAD_LOCAL Stream calls{model::Domain::kNccl};

struct Shape {
  int count = kNone;  // the type follows it
  int rank = kNone;
  const char* role = "root";
};

template <class... Words>
int traced(Wrapped& function, Shape shape, Words... words) {
  const auto real = function.as<int(Words...)>();
  if (real == nullptr) return kInternalError;
  const Reentry reentry(inside);
  if (reentry.nested() || !collecting()) return real(words...);
  capture::SpanFacts facts{};
  const Word arguments[] = {words...};
  if (shape.count != kNone) {
    const auto type = static_cast<uint32_t>(arguments[shape.count + 1]);
    if (type < std::size(kTypeSizes)) facts.value = arguments[shape.count] * kTypeSizes[type];
  }
  if (shape.rank != kNone) {
    facts.details = number_detail(shape.role, static_cast<uint32_t>(arguments[shape.rank]));
  }
  const model::StringId name = function.name();
  calls.enter(name, boundary());
  calls.add_facts(facts, 0);
  const int result = real(words...);
  calls.leave_to(0, boundary());
  return result;
}

}  // namespace

// Every argument fits a word, and no call has more than eight.
#define WAVEPROF_NCCL(name, ...)                                                              \
  extern "C" WAVEPROF_EXPORT int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, \
                                      Word h) {                                               \
    static constinit Wrapped function(#name);                                                 \
    return traced(function, {__VA_ARGS__}, a, b, c, d, e, f, g, h);                           \
  }

WAVEPROF_NCCL(ncclAllReduce, .count = 2)
WAVEPROF_NCCL(ncclAllGather, .count = 2)
WAVEPROF_NCCL(ncclAlltoAll, .count = 2)
WAVEPROF_NCCL(ncclAllToAll, .count = 2)
WAVEPROF_NCCL(ncclReduceScatter, .count = 2)
WAVEPROF_NCCL(ncclReduce, .count = 2, .rank = 5)
WAVEPROF_NCCL(ncclBroadcast, .count = 2, .rank = 4)
WAVEPROF_NCCL(ncclBcast, .count = 1, .rank = 3)
WAVEPROF_NCCL(ncclGather, .count = 2, .rank = 4)
WAVEPROF_NCCL(ncclScatter, .count = 2, .rank = 4)
WAVEPROF_NCCL(ncclSend, .count = 1, .rank = 3, .role = "peer")
WAVEPROF_NCCL(ncclRecv, .count = 1, .rank = 3, .role = "peer")
WAVEPROF_NCCL(ncclGroupEnd)

}  // namespace waveprof::agent
