#include "agent/beats.h"

#include "agent/lifecycle.h"
#include "agent/notices.h"
#include "base/step_names.h"

namespace waveprof::agent {
namespace {

using Kind = capture::Beat::Kind;

// Quicker beats would overrun the launcher, and tell it nothing more.
constexpr uint64_t kShortestBeatNs = 500'000;

constinit std::atomic<model::Time> last_beats[model::index_of(Kind::kMarker) + 1] = {};

}  // namespace

bool is_monitored() {
  const capture::NoticeBoard* board = notices::board();
  return board != nullptr && board->is_monitored;
}

void beat(Kind kind) {
  capture::NoticeBoard* board = notices::board();
  if (board == nullptr || !board->is_monitored || is_confined()) return;
  const model::Time now = nanoseconds();
  std::atomic<model::Time>& last = last_beats[model::index_of(kind)];
  if (now < last.load(std::memory_order_relaxed) + kShortestBeatNs) return;
  last.store(now, std::memory_order_relaxed);
  board->beats.post({now, static_cast<uint32_t>(own_pid()), model::index_of(this_thread()), kind});
}

void beat_for_range(const char* name, bool is_outermost) {
  if (name == nullptr || !is_monitored()) return;
  if (names_optimizer_step(name)) return beat(Kind::kOptimizer);
  if (ends_with_word_for_step(without_final_number(name))) return beat(Kind::kMarker);
  if (is_outermost) beat(Kind::kRange);
}

}  // namespace waveprof::agent
