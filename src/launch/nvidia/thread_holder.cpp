#include "launch/nvidia/thread_holder.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/pattern.h"
#include "capture/clock.h"
#include "launch/host/brief_stop.h"
#include "launch/signal_relay.h"

namespace waveprof::launch {
namespace {

using capture::HoldBoard;
using Stage = HoldBoard::Stage;

constexpr uint64_t kLongestHoldNs = 200'000'000;
constexpr useconds_t kLookAgainMicroseconds = 50;

// CUPTI needs the driver's threads and its own, which have the name of the one that started them.
bool must_run(Task task) {
  const std::string name = name_of(task);
  return name.starts_with("cuda") || name.starts_with(capture::kUnheldThread);
}

class Hold {
 public:
  explicit Hold(uint32_t pid) : pid_(pid), code_(code_mappings({pid, pid})) {}
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;

  // A transfer that the stop cut short is seen through, unless it blocks for long.
  ~Hold() {
    const model::Time limit = capture::nanoseconds() + kLongestHoldNs;
    for (const auto& [tid, stop] : stops_) leaving_.insert({tid, stop});
    for (let_go(); !leaving_.empty(); let_go()) {
      usleep(kLookAgainMicroseconds);
      if (capture::nanoseconds() < limit) continue;
      for (const auto& [tid, stop] : leaving_) stop.hurry();
    }
  }

  // The program chooses the process, and may have fewer privileges than we have.
  bool has_collector() const {
    return std::ranges::any_of(
        code_, [](const CodeMapping& each) { return each.path.ends_with("/libwaveprof-cuda.so"); });
  }

  // False if they may not be traced, or do not all come to a safe place in time.
  bool stop_all() {
    const model::Time limit = capture::nanoseconds() + kLongestHoldNs;
    while (capture::nanoseconds() < limit) {
      let_go();
      bool are_all_held = true;
      for (const Task task : tasks_of(pid_)) are_all_held &= is_settled(task);
      if (are_all_held) return true;
      usleep(kLookAgainMicroseconds);
    }
    return false;
  }

 private:
  // Takes the thread a step towards being held.
  bool is_settled(Task task) {
    if (settled_.contains(task.tid)) return true;
    if (leaving_.contains(task.tid)) return false;
    const auto stop = stops_.find(task.tid);
    if (stop == stops_.end()) {
      if (must_run(task) || is_in_transfer(task)) return settled_.insert(task.tid).second;
      if (const auto asked = BriefStop::request(task)) stops_.insert({task.tid, *asked});
      return false;  // a sampler may have it for the moment
    }
    const std::optional<user_regs_struct> registers = stop->second.registers();
    if (!registers) return false;
    const bool is_in_system_call = static_cast<int64_t>(registers->orig_rax) >= 0;
    if (is_in_system_call || !is_in_cuda_or_libc(registers->rip)) {
      return settled_.insert(task.tid).second;
    }
    leaving_.insert(stops_.extract(stop));
    return false;
  }

  // A stop would cut it short, and it is unlikely to end and launch within the hold.
  static bool is_in_transfer(Task task) {
    constexpr long kCalls[] = {SYS_write,   SYS_writev, SYS_sendto,
                               SYS_sendmsg, SYS_splice, SYS_sendfile};
    const std::string call = task_file(task, "syscall");
    return std::ranges::count(kCalls, std::strtol(call.c_str(), nullptr, 10)) > 0;
  }

  bool is_in_cuda_or_libc(uint64_t address) const {
    static const Pattern names("/(libc[.-]|ld-|libpthread|libcuda\\.|libcupti|libwaveprof)[^/]*$");
    return std::ranges::any_of(code_, [address](const CodeMapping& each) {
      return address >= each.start && address < each.end && names.found_in(each.path);
    });
  }

  void let_go() {
    for (auto each = leaving_.begin(); each != leaving_.end();) {
      each = each->second.proceed([](const auto&) {}) ? leaving_.erase(each) : std::next(each);
    }
  }

  uint32_t pid_;
  std::vector<CodeMapping> code_;
  std::map<uint32_t, BriefStop> stops_;  // these by thread id
  std::map<uint32_t, BriefStop> leaving_;
  std::set<uint32_t> settled_;
};

}  // namespace

ThreadHolder::ThreadHolder(HoldBoard& board) : board_(board) {
  board.state.store({Stage::kFree, 0});
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { serve(); });
}

ThreadHolder::~ThreadHolder() {
  while (!board_.change(board_.state, {Stage::kUnserved, 0})) continue;
  thread_.join();
}

void ThreadHolder::serve() {
  constexpr uint64_t kHourNs = 3'600'000'000'000;
  for (HoldBoard::State state = board_.state; state.stage() != Stage::kUnserved;
       state = board_.state) {
    if (state.stage() == Stage::kFree) {
      board_.wait_for_change(state, kHourNs);
    } else if (state.stage() == Stage::kAsked) {
      answer(state.pid());
    } else {
      board_.change(state, {Stage::kFree, 0});
    }
  }
}

void ThreadHolder::answer(uint32_t pid) {
  Hold hold(pid);
  const bool is_held = hold.has_collector() && hold.stop_all();
  const HoldBoard::State answer{is_held ? Stage::kHeld : Stage::kRefused, pid};
  if (!board_.change({Stage::kAsked, pid}, answer)) return;
  const model::Time limit = capture::nanoseconds() + kLongestHoldNs;
  while (board_.state.load() == answer && capture::nanoseconds() < limit) {
    board_.wait_for_change(answer, kLongestHoldNs / 10);
  }
}

}  // namespace waveprof::launch
