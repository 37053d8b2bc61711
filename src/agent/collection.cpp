// Decides when the process collects: by a schedule, by the program's own pause and resume calls,
// or, until it makes one, by those of the other processes under the same launcher.
#include <cstdlib>
#include <mutex>
#include <utility>

#include "agent/beats.h"
#include "agent/guards.h"
#include "agent/lifecycle.h"
#include "agent/named_regions.h"
#include "agent/notices.h"
#include "agent/pauses.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

using capture::Notice;
using capture::NoticeBoard;

enum class Vote { kNone, kToPause, kToCollect };

constinit Mutex change_mutex;
constinit std::atomic<bool> own_flag = false;
constinit bool listeners_collect = false;  // what they were last told
constinit bool capture_collects = false;   // what the capture was last told
constinit std::atomic<Vote> own_vote = Vote::kNone;
constinit bool has_follower = false;
constinit const char* schedule = nullptr;  // "DELAY:LENGTH:REPEATS,..." in nanoseconds
constinit bool counts_references = false;
constinit bool ever_called = false;
constinit int64_t references = 0;
constinit bool follows_named_regions = false;
constinit uint64_t open_named_regions = 0;
// A schedule's thread ends when this is no longer the value that it started with.
constinit std::atomic<uintptr_t> recording_number = 0;

void tell_listeners(bool on) {
  if (std::exchange(listeners_collect, on) == on) return;
  for (Listener* listener : listeners()) listener->collecting_changed(on);
}

void set_collecting(bool on) {
  // With no thread to tell them, a listener knows only what it found when it was added.
  if (switches.collecting != &own_flag && !has_follower) listeners_collect = collecting();
  own_flag = on || collecting();
  switches.collecting = &own_flag;
  tell_listeners(on);
  own_flag = on;
}

// The capture gets the change too, so that a summary's shares are of the time that was recorded.
void change_collecting(bool on) {
  const bool is_change = std::exchange(capture_collects, on) != on;
  if (is_change && !on) record_collecting<model::kOwnCollectingSeries>(false);
  set_collecting(on);
  if (is_change && on) record_collecting<model::kOwnCollectingSeries>(true);
}

void follow_tree() {
  if (const NoticeBoard* board = notices::board()) switches.collecting = &board->collecting;
}

// Whoever changes the votes publishes the result, again if they have changed meanwhile.
void publish_result(NoticeBoard& board) {
  for (;;) {
    const NoticeBoard::Votes votes = board.votes;
    const bool on = votes.cast == 0 ? board.collects_without_votes : votes.for_collecting > 0;
    if (board.collecting.exchange(on) == on) return;
    notices::post(Notice::Kind::kTreeCollection, 0, on);
    if (!is_confined()) board.wake_followers();
  }
}

Vote change_vote(Vote vote) {
  const Vote before = own_vote.exchange(vote);
  NoticeBoard* board = notices::board();
  if (board == nullptr || vote == before) return before;
  NoticeBoard::Votes votes = board->votes;
  const auto changed = [&] {
    return NoticeBoard::Votes{
        votes.cast + (vote != Vote::kNone) - (before != Vote::kNone),
        votes.for_collecting + (vote == Vote::kToCollect) - (before == Vote::kToCollect)};
  };
  while (!board->votes.compare_exchange_weak(votes, changed())) continue;
  publish_result(*board);
  return before;
}

void* pass_changes_to_listeners(void* shared) {
  auto& board = *static_cast<NoticeBoard*>(shared);
  for (;;) {
    const uint32_t changes = board.changes;
    {
      const std::lock_guard lock(change_mutex);
      if (switches.collecting != &board.collecting) break;
      tell_listeners(board.collecting);
    }
    syscall(SYS_futex, &board.changes, FUTEX_WAIT, changes, nullptr);
  }
  return nullptr;
}

void obey_call(bool on) {
  change_collecting(on);
  cast_vote(on);
}

struct Phase {
  bool collecting;
  model::Time until;
};
constexpr model::Time kNever = ~model::Time{0};

Phase phase_at(model::Time now, const char* periods = schedule) {
  model::Time start = number_setting(variable::kLaunchNs, 0);
  for (char* next = const_cast<char*>(periods); *next != '\0';) {
    const uint64_t delay = std::strtoull(next, &next, 10);
    const uint64_t length = std::strtoull(next + 1, &next, 10);
    const uint64_t repeats = std::strtoull(next + 1, &next, 10);
    if (*next == ',') ++next;
    if (length == 0) return now < start + delay ? Phase{false, start + delay} : Phase{true, kNever};
    const uint64_t round = (now - start) / (delay + length);
    if (repeats == 0 || round < repeats) {
      const model::Time opens = start + round * (delay + length) + delay;
      return now < opens ? Phase{false, opens} : Phase{true, opens + length};
    }
    start += repeats * (delay + length);
  }
  return {false, kNever};
}

void* follow_schedule(void* number) {
  for (;;) {
    Phase phase{};
    {
      const std::lock_guard lock(change_mutex);
      if (recording_number != reinterpret_cast<uintptr_t>(number)) return nullptr;
      phase = phase_at(nanoseconds());
      change_collecting(phase.collecting);
    }
    if (is_recording_over()) waveprof_agent_detach();
    if (phase.until == kNever) return nullptr;
    const timespec until{static_cast<time_t>(phase.until / 1'000'000'000),
                         static_cast<long>(phase.until % 1'000'000'000)};
    clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &until, nullptr);
  }
}

void start_schedule() {
  if (!start_background_thread(follow_schedule, reinterpret_cast<void*>(++recording_number))) {
    warn("cannot start a thread, so collection periods are not followed");
  }
}

void request(bool resume) {
  if (!active()) return;
  const KeptErrno kept;
  const std::lock_guard lock(change_mutex);
  const bool is_first_call = !ever_called;
  ever_called = true;
  if (is_monitored()) {
    if (is_first_call) note("pause and resume calls are ignored, as the program is monitored");
  } else if (schedule != nullptr) {
    if (is_first_call) warn("pause and resume calls are ignored, as collection periods are set");
  } else if (follows_named_regions) {
    if (open_named_regions > 0) obey_call(resume);
  } else if (!counts_references) {
    obey_call(resume);
  } else if (resume || !is_first_call) {
    references += resume ? 1 : -1;
    if (!resume && references == -1) warn("the program paused more often than it resumed");
    obey_call(references > 0);
  }
}

}  // namespace

constinit Switches switches{&own_flag};

void cast_vote(bool for_collecting) {
  const Vote vote = for_collecting ? Vote::kToCollect : Vote::kToPause;
  if (change_vote(vote) == vote) return;
  notices::post(Notice::Kind::kOwnCollection, own_pid(), for_collecting);
}

bool withdraw_vote() {
  return change_vote(Vote::kNone) != Vote::kNone;
}

void follow_other_processes() {
  const std::lock_guard lock(change_mutex);
  if (switches.collecting == &own_flag || std::exchange(has_follower, true)) return;
  listeners_collect = collecting();
  start_background_thread(pass_changes_to_listeners, notices::board());
}

bool is_recording_over() {
  const char* periods = setting(variable::kPeriods);
  if (periods == nullptr || setting(variable::kLeavesAfterPeriods) == nullptr) return false;
  const Phase phase = phase_at(nanoseconds(), periods);
  return !phase.collecting && phase.until == kNever;
}

void begin_collection() {
  schedule = setting(variable::kPeriods);
  counts_references = number_setting(variable::kCountRegionReferences, 0) != 0;
  ever_called = false;
  references = 0;
  follows_named_regions = setting(variable::kRegionNames) != nullptr;
  open_named_regions = 0;
  has_follower = false;
  own_flag = schedule != nullptr ? phase_at(nanoseconds()).collecting
                                 : number_setting(variable::kSelectedRegions, 0) == 0;
  if (schedule == nullptr) follow_tree();
  listeners_collect = capture_collects = collecting();
  if (schedule != nullptr) start_schedule();
}

void end_collection() {
  const std::lock_guard lock(change_mutex);
  ++recording_number;
  set_collecting(false);
  if (has_follower && !is_confined()) notices::board()->wake_followers();  // so that ours ends
}

void restart_collection_after_fork() {
  change_mutex.reset_after_fork();
  own_vote = Vote::kNone;
  has_follower = false;
  schedule != nullptr ? start_schedule() : follow_tree();
}

void forget_collection() {
  own_vote = Vote::kNone;
  own_flag = false;
  switches.collecting = &own_flag;
}

void open_named_region() {
  const KeptErrno kept;
  const std::lock_guard lock(change_mutex);
  if (++open_named_regions == 1) obey_call(true);
}

void close_named_region() {
  const KeptErrno kept;
  const std::lock_guard lock(change_mutex);
  if (open_named_regions == 0) return;  // it was opened during an earlier recording
  if (--open_named_regions == 0) obey_call(false);
}

void pause_collection() {
  request(false);
}

void resume_collection() {
  request(true);
}

}  // namespace waveprof::agent
