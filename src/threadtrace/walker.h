// Places a wave's steps on its program.
//
// A token gives an instruction's category and never its address, so the wave is followed through
// the code from a known point. One wrong turn would misplace everything after it. Each step is
// therefore checked against the instruction it lands on; where they disagree, the steps that could
// be wrong are left unplaced and the problem is logged.
#pragma once

#include <span>
#include <vector>

#include "threadtrace/instruction_table.h"
#include "threadtrace/problem_log.h"

namespace waveprof::threadtrace {

// How gfx9's s_barrier and s_endpgm are reported. AMD's decoder changed this in version 0.1.7.
enum class Convention {
  kWholeInstructions,  // one step each, from the end of the instruction before
  kSplitMessages,      // only the time of the message; a barrier's wait is a second step
};

// The opcode of the step that stands for a wave's end on RDNA, where s_endpgm may have no token.
inline constexpr uint8_t kWaveEndOpcode = 0xff;

// How far one wave has been followed.
struct Trail {
  InstructionId at = kUnplaced;
  // Where the wave went astray, or why its position is unknown, has been logged.
  bool explained = false;
  bool reached_end = false;
  // Steps that matched since the position was last certain, and whether tokens were lost then.
  uint64_t matched = 0;
  bool after_loss = false;
  int64_t previous_end = 0;
  std::vector<Step> placed;

  void restart_at(InstructionId id) {
    at = id;
    explained = reached_end = after_loss = false;
    matched = 0;
  }
};

class Walker {
 public:
  // How many later steps settle a doubt.
  static constexpr size_t kLookahead = 32;

  Walker(InstructionTable& table, ProblemLog& problems, const StreamHeader& header,
         Convention convention);

  // Moves at least the first `count` of `steps` to the trail, and returns how many it moved. The
  // rest are for looking ahead.
  size_t follow(Trail& trail, std::span<Step> steps, size_t count);
  // For a wave that ended of its own accord.
  void check_end(Trail& trail, uint64_t offset);

 private:
  struct Fit {
    size_t usual = 0;    // steps of the category that their instruction usually has
    size_t changes = 0;  // between categories: a run of one proves little
    bool holds = true;
  };

  // These return how many steps they took, which is none when only the position moved.
  size_t take_unusual(Trail& trail, std::span<Step> steps);
  size_t take_matching(Trail& trail, std::span<Step> steps);
  size_t take_barrier(Trail& trail, std::span<Step> steps);
  size_t recover(Trail& trail, std::span<Step> steps);

  void skip_hidden_barrier(Trail& trail, Step& following);
  bool has_token(InstructionId id, std::span<const Step> steps);
  InstructionId after(InstructionId id, Category category);
  Fit fit(InstructionId id, std::span<const Step> steps);
  bool confirms(InstructionId id, std::span<const Step> steps);
  void give_up(Trail& trail);
  void log_mismatch(InstructionId id, const Step& step, const char* outcome);

  InstructionTable& table_;
  ProblemLog& problems_;
  int generation_;
  Convention convention_;
};

}  // namespace waveprof::threadtrace
