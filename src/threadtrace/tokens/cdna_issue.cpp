#include "threadtrace/tokens/cdna_issue.h"

namespace waveprof::threadtrace {

const std::array<CdnaIssue::Kind, 32> CdnaIssue::kKinds = [] {
  using enum Category;
  std::array<Kind, 32> kinds;
  const auto define = [&](std::initializer_list<int> opcodes, Category category, uint8_t lag) {
    for (const int opcode : opcodes) kinds[opcode] = {category, lag};
  };
  define({0, 16}, kScalarMemory, 5);
  define({1, 17}, kScalarAlu, 5);
  define({2, 3}, kVectorMemory, 0);
  define({4, 14}, kFlat, 0);
  define({5, 18, 28}, kVectorAlu, 2);
  define({6}, kLds, 1);
  define({12}, kJump, 1);
  define({13}, kNext, 1);
  define({15}, kMessage, 1);
  define({kSetPc}, kScalarAlu, 0);
  define({kTrap}, kContext, 0);
  int replay = 19;
  for (const uint8_t original : {0, 16, 2, 3, 4, 14}) kinds[replay++].replay_of = original;
  return kinds;
}();

void CdnaIssue::classify_rare(TracedWave& wave, Step& step, Moment at, unsigned opcode) {
  const size_t index = &step - wave.steps.data();
  if (opcode == kSetPc) {
    wave.landmarks.push_back({index + 1, TracedWave::Landmark::kAwaitedAddress});
    return;
  }
  if (opcode == kTrap) {
    wave.phase = TracedWave::Phase::kInHandler;
    return;
  }
  // A replay, an export or a halt is no new instruction. A replay prolongs the original's stall.
  wave.steps.erase(wave.steps.begin() + index);
  for (TracedWave::Landmark& landmark : wave.landmarks)
    landmark.step -= landmark.step > index ? 1 : 0;
  const uint8_t replayed = kKinds[opcode].replay_of;
  for (size_t i = index; replayed != kNoOpcode && i-- > 0;) {
    Step& original = wave.steps[i];
    if (original.opcode != replayed || original.category != kKinds[replayed].category) continue;
    const int32_t duration = std::max(original.duration, cycles(at.time + kRound - original.time));
    original.stall += duration - original.duration;
    original.duration = duration;
    return;
  }
}

}  // namespace waveprof::threadtrace
