#include "launch/host/agent_reports.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "base/variables.h"

namespace waveprof::launch {

using capture::Notice;
using capture::NoticeBoard;

constexpr uint64_t kSlots = capture::MessageRing<Notice>::kSlots;

// Under a small `ulimit -f` there is no board, and each process is on its own.
AgentReports::AgentReports(const Plan& plan, model::Time launched, Variables& variables)
    : file_(memfd_create("waveprof-notices", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      collection_(plan, launched) {
  if (ftruncate(file_, sizeof(NoticeBoard)) != 0) return;
  void* memory = mmap(nullptr, sizeof(NoticeBoard), PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (memory == MAP_FAILED) return;
  fcntl(file_, F_ADD_SEALS, NoticeBoard::kSeals);
  board_ = static_cast<NoticeBoard*>(memory);
  board_->is_monitored = plan.monitoring.has_value();
  board_->collecting = board_->collects_without_votes =
      collection_.starts_collecting() && !plan.monitoring;
  variables[variable::kNoticeBoard] = fmt::format("/proc/{}/fd/{}", getpid(), file_);
}

AgentReports::~AgentReports() {
  if (board_ != nullptr) munmap(board_, sizeof(NoticeBoard));
  close(file_);
}

void AgentReports::refresh() {
  if (board_ == nullptr) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(unwritten_, [this](uint64_t number) { return try_to_take(number); });
  const uint64_t posted = board_->notices.posted;
  if (posted > seen_ + kSlots) {
    missed_ += posted - kSlots - seen_;
    seen_ = posted - kSlots;
  }
  while (seen_ < posted) {
    if (!try_to_take(++seen_)) unwritten_.push_back(seen_);
  }
}

// False while its agent is still writing it.
bool AgentReports::try_to_take(uint64_t number) {
  if (!board_->notices.is_written(number)) return false;
  if (const std::optional<Notice> notice = board_->notices.read(number)) {
    take(*notice);
  } else {
    ++missed_;
  }
  return true;
}

void AgentReports::take(Notice notice) {
  switch (notice.kind) {
    case Notice::Kind::kOwnCollection:
      return collection_.change_process(notice.id, notice.time, notice.value != 0);
    case Notice::Kind::kTreeCollection:
      return collection_.change_tree(notice.time, notice.value != 0);
    case Notice::Kind::kThreadStarted:
      start_functions_[notice.id] = notice.value;
      return;
    case Notice::Kind::kTracesItself:
      self_tracers_[notice.id] = notice.time;
      return;
    case Notice::Kind::kRunsProgram:
      if (notice.value != 0) notice.time = notice.value;
      last_execs_[notice.id] = notice.time;
      [[fallthrough]];
    case Notice::Kind::kReaped:
      if (const auto earlier = self_tracers_.find(notice.id);
          earlier != self_tracers_.end() && earlier->second < notice.time) {
        self_tracers_.erase(earlier);
      }
      collection_.change_process(notice.id, notice.time, std::nullopt);
      [[fallthrough]];
    default:
      notice.text[sizeof notice.text - 1] = '\0';
      process_notices_.push_back(notice);
  }
}

void AgentReports::set_collecting(bool collecting) {
  if (board_ == nullptr) return;
  board_->collecting = board_->collects_without_votes = collecting;
  board_->wake_followers();
}

// One that is still being written is left for the next time, unless its writer must have died.
std::vector<capture::Beat> AgentReports::take_beats() {
  constexpr uint64_t kMostOvertaking = 16;
  std::vector<capture::Beat> beats;
  const uint64_t posted = board_->beats.posted;
  seen_beats_ = std::max(seen_beats_, posted - std::min(posted, kSlots));
  for (; seen_beats_ < posted; ++seen_beats_) {
    if (const std::optional<capture::Beat> beat = board_->beats.read(seen_beats_ + 1)) {
      beats.push_back(*beat);
    } else if (posted - seen_beats_ < kMostOvertaking) {
      break;
    }
  }
  return beats;
}

bool AgentReports::is_collecting(uint32_t pid, model::Time time) {
  const std::lock_guard lock(mutex_);
  return collection_.is_collecting(pid, time);
}

std::vector<CollectionLog::Stretch> AgentReports::collected(uint32_t pid,
                                                            CollectionLog::Stretch whole) {
  const std::lock_guard lock(mutex_);
  return collection_.collected(pid, whole);
}

bool AgentReports::has_paused(uint32_t pid, CollectionLog::Stretch stretch) {
  refresh();
  const std::lock_guard lock(mutex_);
  return collection_.has_paused(pid, stretch);
}

AgentReports::Tracing AgentReports::tracing_of(uint32_t pid, model::Time now) {
  constexpr uint64_t kExecNs = 10'000'000;
  refresh();
  const std::lock_guard lock(mutex_);
  if (self_tracers_.contains(pid)) return Tracing::kNever;
  const auto exec = last_execs_.find(pid);
  return exec != last_execs_.end() && now < exec->second + kExecNs ? Tracing::kNotNow
                                                                   : Tracing::kHarmless;
}

uint64_t AgentReports::take_start_function(uint32_t tid) {
  const std::lock_guard lock(mutex_);
  const auto entry = start_functions_.extract(tid);
  return entry ? entry.mapped() : 0;
}

std::vector<Notice> AgentReports::take_process_notices() {
  const std::lock_guard lock(mutex_);
  return std::exchange(process_notices_, {});
}

uint64_t AgentReports::missed() {
  const std::lock_guard lock(mutex_);
  return missed_;
}

}  // namespace waveprof::launch
