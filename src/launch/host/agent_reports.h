// The launcher's end of the notice board: what its agents have posted. Any thread may use it.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "capture/notice_board.h"
#include "launch/host/collection_log.h"

namespace waveprof::launch {

class AgentReports {
 public:
  // Adds the variable by which the agents find the board.
  AgentReports(const Plan& plan, model::Time launched, Variables& variables);
  AgentReports(const AgentReports&) = delete;
  AgentReports& operator=(const AgentReports&) = delete;
  ~AgentReports();

  // Null if there is none.
  capture::NoticeBoard* board() const { return board_; }
  int board_file() const { return file_; }

  // Takes in the notices that have arrived.
  void refresh();

  // Tells the agents, but not the launcher's own samplers.
  void set_collecting(bool collecting);
  // Whether some collector that is to trace is not ready yet. One that dies meanwhile never is.
  bool are_collectors_starting() const {
    return board_ != nullptr && board_->starting_collectors > 0;
  }
  // Those that have arrived since the last call, from one thread.
  std::vector<capture::Beat> take_beats();

  bool is_collecting(uint32_t pid, model::Time time);
  std::vector<CollectionLog::Stretch> collected(uint32_t pid, CollectionLog::Stretch whole);
  // It takes in the newest notices first, so the stretch may end now.
  bool has_paused(uint32_t pid, CollectionLog::Stretch stretch);
  // Whether a tracer would harm the process now: for a moment around an exec, which may be of a
  // setuid program, or for as long as it runs a program that traces itself.
  enum class Tracing { kHarmless, kNotNow, kNever };
  Tracing tracing_of(uint32_t pid, model::Time now);
  // The function that a thread began with, or 0. It is forgotten then.
  uint64_t take_start_function(uint32_t tid);
  // Those of programs that were run, of signals and of endings.
  std::vector<capture::Notice> take_process_notices();
  // How many were overwritten before they were read.
  uint64_t missed();

 private:
  bool try_to_take(uint64_t number);
  void take(capture::Notice notice);

  std::mutex mutex_;
  int file_;
  capture::NoticeBoard* board_ = nullptr;
  uint64_t seen_ = 0;
  uint64_t seen_beats_ = 0;
  std::vector<uint64_t> unwritten_;  // numbers that agents have drawn
  uint64_t missed_ = 0;
  CollectionLog collection_;
  std::unordered_map<uint32_t, uint64_t> start_functions_;
  std::unordered_map<uint32_t, model::Time> last_execs_;
  std::unordered_map<uint32_t, model::Time> self_tracers_;  // since when
  std::vector<capture::Notice> process_notices_;
};

}  // namespace waveprof::launch
