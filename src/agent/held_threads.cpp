#include "agent/held_threads.h"

#include "agent/lifecycle.h"
#include "agent/notices.h"

namespace waveprof::agent {
namespace {

using capture::HoldBoard;
using Stage = HoldBoard::Stage;

// A launcher that has died never answers.
constexpr uint64_t kPatienceNs = 500'000'000;

HoldBoard::State own(Stage stage) {
  return {stage, static_cast<uint32_t>(own_pid())};
}

}  // namespace

HeldThreads::HeldThreads() {
  if (notices::board() == nullptr) return;
  HoldBoard& board = notices::board()->hold;
  const model::Time limit = nanoseconds() + kPatienceNs;
  while (nanoseconds() < limit) {
    const HoldBoard::State state = board.state;
    are_held_ = state == own(Stage::kHeld);
    if (are_held_ || state == own(Stage::kRefused) || state.stage() == Stage::kUnserved) return;
    if (state.stage() == Stage::kFree) {
      board.change(state, own(Stage::kAsked));
    } else {
      board.wait_for_change(state, kPatienceNs / 10);
    }
  }
}

// Until the threads are let go, the launcher could not borrow one to detach.
HeldThreads::~HeldThreads() {
  if (notices::board() == nullptr) return;
  HoldBoard& board = notices::board()->hold;
  for (const Stage stage : {Stage::kAsked, Stage::kHeld, Stage::kRefused}) {
    board.change(own(stage), own(Stage::kDone));
  }
  const model::Time limit = nanoseconds() + kPatienceNs;
  while (board.state.load() == own(Stage::kDone) && nanoseconds() < limit) {
    board.wait_for_change(own(Stage::kDone), kPatienceNs / 10);
  }
}

}  // namespace waveprof::agent
