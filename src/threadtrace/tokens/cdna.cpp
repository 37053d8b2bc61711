// gfx9's tokens: whole 16-bit words, with the type in the low nibble.
#include <bit>

#include "threadtrace/tokens/cdna_issue.h"
#include "threadtrace/tokens/readers.h"

namespace waveprof::threadtrace {
namespace {

using Phase = TracedWave::Phase;

enum Type : uint8_t {
  kMisc = 0,
  kTime = 1,
  kRegister = 2,
  kWaveStart = 3,
  kComputeRegister = 5,
  kWaveEnd = 6,
  kInstruction = 10,
  kNewPc = 11,
  kShaderData = 12,
  kIssue = 13,
  kCounters = 14,
  kPrivateComputeRegister = 15,
};

enum MiscType : uint8_t {
  kTimeReset = 1,
  kPacketLost = 2,
  kStallBegin = 4,
  kStallEnd = 5,
  kSaveContext = 6,
};

constexpr unsigned kSlotsPerSimd = 10;
constexpr uint64_t kMostLanes = 64;  // a wave start with more saves or restores a context
constexpr uint16_t kEventRegister = 0x7f;
constexpr uint64_t kLongestWaitForTime = 4096;  // bytes

// Each type's length in bytes, as one nibble of a constant: the next token's position is then
// known without a load.
constexpr unsigned length_of(uint64_t token) {
  return bits(0x6846'8222'2262'4882, 4 * bits(token, 0, 4), 4);
}

constexpr uint8_t field(uint64_t token, unsigned first, unsigned count) {
  return static_cast<uint8_t>(bits(token, first, count));
}

// The second shader array is numbered after the first one's 16 compute units.
Slot slot_in(uint64_t token) {
  return {static_cast<uint8_t>(field(token, 5, 1) << 4 | field(token, 6, 4)), field(token, 14, 2),
          field(token, 10, 4)};
}

Queue queue_of_write(uint64_t token) {
  return {static_cast<uint8_t>(field(token, 7, 1) ^ 1), field(token, 5, 2)};
}

// Nearly half of all tokens only pass time. They come at random, so up to three at the front of
// `word` are taken without a branch that would be mispredicted.
struct Pause {
  unsigned bytes;
  int64_t rounds;
};

Pause pause_in(uint64_t word) {
  const unsigned size = std::countr_zero((word & 0xe00f'e00f'e00f) | uint64_t{1} << 48) / 16 * 16;
  const uint64_t deltas = bits(word, 0, size) >> 4 & 0x00ff'00ff'00ff;
  return {size / 8, static_cast<int64_t>(bits(deltas * 0x1'0001'0001, 32, 16))};
}

class CdnaReader {
 public:
  CdnaReader(const TokenRange& range, ShaderEngine& engine) : range_(range), engine_(engine) {}

  uint64_t read();

 private:
  [[gnu::flatten]] uint64_t read_stretch(uint64_t offset, uint64_t limit);
  void read_issue(uint64_t token, Moment at);
  void read_instruction(uint64_t token, Moment at);
  [[gnu::noinline]] void read_rare(uint64_t token, Moment at);
  void read_misc(uint64_t token, Moment at);
  void read_wave_start(uint64_t token, Moment at);
  void read_counters(uint64_t token, Moment at);
  void reset_clock(Moment at);
  bool check(Slot slot, Moment at);
  [[gnu::noinline]] void reject(Slot slot, Moment at);

  const TokenRange& range_;
  ShaderEngine& engine_;
  CdnaIssue issue_;
  int64_t clock_ = 0;
  std::optional<int64_t> epoch_;  // the chip's time at clock 0
};

uint64_t CdnaReader::read() {
  const uint64_t end = (range_.end + 1) / kNibblesPerByte;
  uint64_t offset = range_.begin / kNibblesPerByte;
  while (offset < end) {
    const uint64_t limit = std::min(end, offset + kStretch);
    offset = read_stretch(offset, limit);
    if (offset < limit) break;
    engine_.report_progress(offset);
  }
  return offset * kNibblesPerByte;
}

uint64_t CdnaReader::read_stretch(uint64_t offset, uint64_t limit) {
  const std::string_view bytes = range_.bytes;
  const bool wants_waves = engine_.wants_waves();
  int64_t clock = clock_;
  while (offset < limit) {
    uint64_t token = word_at(bytes, offset);
    if (token == 0 && offset + 2 <= bytes.size()) {
      offset = skip_zeros(range_, offset, engine_) & ~uint64_t{1};
      continue;
    }
    if (offset + sizeof token < limit) {
      const Pause pause = pause_in(token);
      clock += CdnaIssue::kRound * pause.rounds;
      token = word_at(bytes, offset += pause.bytes);
    }
    const unsigned type = bits(token, 0, 4);
    if (offset + length_of(token) > bytes.size()) break;
    if (type == kIssue) {
      clock += CdnaIssue::kRound * bits(token, 4, 1);
      if (wants_waves) read_issue(token, {clock, offset});
      offset += length_of(kIssue);
    } else if (type == kInstruction) {
      clock += CdnaIssue::kRound * bits(token, 4, 1);
      if (wants_waves) read_instruction(token, {clock, offset});
      offset += length_of(kInstruction);
    } else {
      const unsigned delta_bits = type == kMisc ? 8 : type == kTime ? 0 : 1;
      clock_ = clock + CdnaIssue::kRound * bits(token, 4, delta_bits);
      read_rare(token, {clock_, offset});
      clock = clock_;
      offset += length_of(token);
    }
  }
  clock_ = clock;
  return offset;
}

// Two bits for each slot of a SIMD.
void CdnaReader::read_issue(uint64_t token, Moment at) {
  enum Outcome { kStalled = 1, kIssued, kFinishedImmediate };
  const uint8_t simd = field(token, 5, 2);
  for (uint32_t outcomes = bits(token, 8, 2 * kSlotsPerSimd); outcomes != 0;) {
    const uint8_t index = std::countr_zero(outcomes) / 2;
    const unsigned outcome = bits(outcomes, 2 * index, 2);
    outcomes ^= outcome << 2 * index;
    const Slot slot{engine_.header().target_cu, simd, index};
    TracedWave& wave = engine_.traced(slot);
    if (wave.phase != Phase::kRunning) [[unlikely]] {
      if (wave.is_live()) continue;
      engine_.adopt(at, slot);
    }
    if (outcome == kStalled) {
      CdnaIssue::stall(wave, at);
      continue;
    }
    if (outcome == kIssued) {
      CdnaIssue::issue(wave, at);
    } else {
      CdnaIssue::finish_immediate(wave, at);
    }
    engine_.limit_backlog(wave);
  }
}

void CdnaReader::read_instruction(uint64_t token, Moment at) {
  const Slot slot{0, field(token, 9, 2), field(token, 5, 4)};
  if (check(slot, at)) issue_.classify(engine_.traced(slot), at, bits(token, 11, 5));
}

bool CdnaReader::check(Slot slot, Moment at) {
  if (slot.index >= kSlotsPerSimd) reject(slot, at);
  return slot.index < kSlotsPerSimd;
}

void CdnaReader::reject(Slot slot, Moment at) {
  engine_.problems().add(Problem::Kind::kCorrupt, at.offset,
                         "a token names wave slot {}, and a SIMD has {}", slot.index,
                         kSlotsPerSimd);
  engine_.distrust_waves();
}

void CdnaReader::read_rare(uint64_t token, Moment at) {
  switch (bits(token, 0, 4)) {
    case kMisc:
      return read_misc(token, at);
    case kWaveStart:
      return read_wave_start(token, at);
    case kCounters:
      return read_counters(token, at);
    case kWaveEnd:
      if (check(slot_in(token), at)) engine_.end_wave(at, slot_in(token));
      return;
    case kRegister: {
      const RegisterWrite write{queue_of_write(token), static_cast<uint16_t>(bits(token, 16, 16)),
                                static_cast<uint32_t>(token >> 32)};
      if (write.address == Registers::kAnnouncements) engine_.write_announcement(at, write);
      if (write.address != Registers::kClockReadings) return;
      if (const auto reading = engine_.registers().write_clock_reading(write.value)) {
        engine_.listener().on_clock_pair({at.time, *reading});
      }
      return;
    }
    case kComputeRegister:
    case kPrivateComputeRegister: {
      const RegisterWrite write{queue_of_write(token), field(token, 9, 7),
                                static_cast<uint32_t>(token >> 16)};
      if (write.address == kEventRegister) engine_.queue_event(at, write.queue, write.value, false);
      return engine_.write_compute(at, write);
    }
    case kNewPc: {
      const Slot slot{0, field(token, 9, 2), field(token, 5, 4)};
      if (check(slot, at)) engine_.traced(slot).set_address(token >> 16 << 2);
      return;
    }
    case kShaderData: {
      const Slot slot = slot_in(token);
      if (!check(slot, at)) return;
      const ShaderData data{at.time, bits(token, 16, 32), slot.cu, slot.simd, slot.index};
      return engine_.listener().on_shader_data(data, at.offset);
    }
    default:
      return;
  }
}

void CdnaReader::read_misc(uint64_t token, Moment at) {
  switch (bits(token, 13, 3)) {
    case kTimeReset:
      return reset_clock(at);
    case kPacketLost:
      return engine_.lose_packets(at);
    case kStallBegin:
      return engine_.event(at, ROCPROF_TRACE_DECODER_EVENT_TT_STALL_BEGIN);
    case kStallEnd:
      return engine_.event(at, ROCPROF_TRACE_DECODER_EVENT_TT_STALL_END);
    case kSaveContext:
      for (TracedWave& wave : engine_.traced_waves()) {
        if (wave.phase == Phase::kRunning) wave.phase = Phase::kSaving;
      }
      return engine_.event(at, ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT);
    default:
      return;
  }
}

// Deltas cannot span a long pause. A reset marks one, and the time of it follows a little later.
void CdnaReader::reset_clock(Moment at) {
  const uint64_t limit = std::min(range_.bytes.size(), at.offset + kLongestWaitForTime);
  uint64_t token = 0;
  for (uint64_t offset = at.offset + 2; bits(token, 0, 4) != kTime; offset += length_of(token)) {
    token = word_at(range_.bytes, offset);
    const bool is_reset = bits(token, 0, 4) == kMisc && bits(token, 13, 3) == kTimeReset;
    if (is_reset || offset + length_of(token) > limit) return;
  }
  const auto chip_time = static_cast<int64_t>(token >> 16);
  if (!epoch_) epoch_ = chip_time - clock_ + CdnaIssue::kRound;
  const int64_t time = (chip_time - *epoch_) & ~int64_t{CdnaIssue::kRound - 1};
  // Deltas run up to a round ahead of the chip's time.
  if (time >= std::max<int64_t>(0, clock_ - 1024)) {
    clock_ = time;
    return;
  }
  engine_.problems().add(Problem::Kind::kCorrupt, at.offset,
                         "the clock goes back by {} cycles; times go on from where they were",
                         clock_ - time);
  epoch_ = chip_time - clock_;
}

void CdnaReader::read_wave_start(uint64_t token, Moment at) {
  const WaveLaunch launch{slot_in(token), {field(token, 18, 1), field(token, 16, 2)}};
  if (!check(launch.slot, at)) return;
  if (bits(token, 22, 7) <= kMostLanes) return engine_.start_wave(at, launch);

  // The same token stands for both save and restore; the wave's end comes between them.
  engine_.restore_wave(at, launch);
  if (!engine_.is_traced(launch.slot)) return;
  TracedWave& wave = engine_.traced(launch.slot);
  if (wave.phase == Phase::kSaving) {
    wave.enter_handler(at.time, at.offset, CdnaIssue::kRound);
    wave.count_context_switch();
    wave.phase = Phase::kSaved;
  } else if (wave.phase == Phase::kSaved) {
    wave.phase = Phase::kInHandler;
  }
}

// Compute units take turns to report, so each one's sample is older than its token.
void CdnaReader::read_counters(uint64_t token, Moment at) {
  if (bits(token, 5, 1) != 0) return;
  const uint8_t cu = field(token, 6, 4);
  const uint8_t bank = field(token, 10, 2);
  const int64_t time = at.time - CdnaIssue::kRound * cu;
  const auto counter = [&](unsigned i) {
    return static_cast<uint16_t>(bits(token, 12 + 13 * i, 13));
  };
  engine_.listener().on_counters({time, counter(0), counter(1), counter(2), counter(3), cu, bank});
}

}  // namespace

uint64_t read_cdna_tokens(const TokenRange& range, ShaderEngine& engine) {
  return CdnaReader(range, engine).read();
}

}  // namespace waveprof::threadtrace
