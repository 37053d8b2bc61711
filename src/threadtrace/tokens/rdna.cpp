// Reads the tokens of gfx10, gfx11 and gfx12. Those about instructions are for one SIMD.
#include <bit>

#include "threadtrace/tokens/rdna_issue.h"
#include "threadtrace/tokens/rdna_layout.h"
#include "threadtrace/tokens/readers.h"

namespace waveprof::threadtrace {
namespace rdna {
namespace {

using Phase = TracedWave::Phase;

constexpr Field kShortSlot{7, 5};  // in vector ALU and immediate tokens

// A wave start with one of these in place of its count of lanes saves or restores a context.
constexpr uint64_t kFirstContextCode = 66;
constexpr uint64_t kContextCodes = 24;
constexpr uint64_t kSaveCodes = 0b00'0011'0011;
constexpr uint64_t kRestoreCodes = 0b11'1100'1100;

// Two bits of pipe, and then the micro engine.
Queue queue_in(uint64_t token, unsigned first) {
  return {static_cast<uint8_t>(bits(token, first + 2, 1)),
          static_cast<uint8_t>(bits(token, first, 2))};
}

class Reader {
 public:
  Reader(const TokenRange& range, ShaderEngine& engine)
      : range_(range),
        engine_(engine),
        layout_(engine.header()),
        generation_(engine.header().generation),
        target_{engine.header().target_cu,
                static_cast<uint8_t>(std::countr_zero(engine.header().simd_mask))},
        waves_(&engine.traced(target_)) {}

  uint64_t read();

 private:
  [[gnu::flatten]] uint64_t read_stretch(uint64_t position, uint64_t limit);
  void read_wave_token(Type type, uint64_t token, Moment at);
  void read_instruction(uint64_t token, Moment at);
  [[gnu::noinline]] uint64_t read_rare(const Shape& shape, uint64_t position);
  void read_wave_start(uint64_t token, Moment at, bool is_long);
  void switch_context(const WaveLaunch& launch, Moment at, uint64_t code);
  void read_shader_data(uint64_t token, Moment at, bool is_short);
  void read_misc(uint64_t token, Moment at);
  void read_register(uint64_t token, Moment at);
  void read_timestamp(uint64_t token, uint64_t offset);
  TracedWave* running_wave(uint8_t index, Moment at);
  uint64_t token_at(uint64_t position) const;

  const TokenRange& range_;
  ShaderEngine& engine_;
  const Layout layout_;
  const int generation_;
  const Slot target_;
  TracedWave* const waves_;  // of the traced SIMD
  int64_t clock_ = 0;
};

uint64_t Reader::read() {
  uint64_t position = range_.begin;
  while (position < range_.end) {
    const uint64_t limit = std::min(range_.end, position + kNibblesPerByte * kStretch);
    position = read_stretch(position, limit);
    if (position < limit) break;
    engine_.report_progress(position / kNibblesPerByte);
  }
  return position;
}

// Most tokens only pass time, and which ones cannot be predicted. So a batch is first sifted
// without branching on that, up to the next rare token, and only then looked at.
uint64_t Reader::read_stretch(uint64_t position, uint64_t limit) {
  struct WaveToken {
    uint32_t bits;
    Type type;
    Moment at;
  };
  const std::string_view bytes = range_.bytes;
  const uint64_t end = kNibblesPerByte * bytes.size();
  std::array<WaveToken, 128> batch;
  while (position < limit) {
    int64_t clock = clock_;
    size_t count = 0;
    const Shape* shape = nullptr;
    bool stopped = false;
    while (count < batch.size() && position < limit) {
      const uint64_t token = word_at(bytes, position / kNibblesPerByte) >> position % 2 * 4;
      shape = &layout_.shapes[bits(token, 0, 8)];
      clock += (token >> shape->delta_first & shape->delta_mask) + shape->delta_bias;
      stopped = shape->type >= Type::kInvalid || position + shape->nibbles > end;
      if (stopped) break;
      batch[count] = {
          static_cast<uint32_t>(token), shape->type, {clock, position / kNibblesPerByte}};
      count += shape->type != Type::kTimeOnly ? 1 : 0;
      position += shape->nibbles;
    }
    clock_ = clock;
    for (size_t i = 0; i < count && engine_.wants_waves(); ++i) {
      read_wave_token(batch[i].type, batch[i].bits, batch[i].at);
    }
    if (!stopped) continue;
    if (position + shape->nibbles > end) break;
    position = read_rare(*shape, position);
  }
  return position;
}

inline TracedWave* Reader::running_wave(uint8_t index, Moment at) {
  TracedWave& wave = waves_[index];
  if (wave.phase != Phase::kRunning) [[unlikely]] {
    if (wave.is_live()) return nullptr;
    engine_.adopt(at, {target_.cu, target_.simd, index});
  }
  engine_.limit_backlog(wave);
  return &wave;
}

inline void Reader::read_wave_token(Type type, uint64_t token, Moment at) {
  if (type == Type::kVectorAlu) {
    if (auto* wave = running_wave(kShortSlot.in(token), at))
      issue(*wave, at, Category::kVectorAlu, 1);
  } else if (type == Type::kInstruction) {
    read_instruction(token, at);
  } else if (type == Type::kImmediate) {
    if (auto* wave = running_wave(kShortSlot.in(token), at)) finish_immediate(*wave, at);
  } else {
    for (uint32_t mask = bits(token, 8, 16); mask != 0; mask &= mask - 1) {
      const uint8_t index = std::countr_zero(mask);
      if (type == Type::kImmediateMask) {
        if (auto* wave = running_wave(index, at)) finish_immediate(*wave, at);
      } else if (waves_[index].phase == Phase::kRunning) {
        generation_ < 12 ? become_ready_late(waves_[index], at.time)
                         : become_ready(waves_[index], at.time);
      }
    }
  }
}

inline void Reader::read_instruction(uint64_t token, Moment at) {
  const Operation operation = layout_.operations[layout_.instruction_opcode.in(token)];
  const uint8_t index = layout_.instruction_slot.in(token);
  if (operation.kind == Operation::kIgnored) return;
  if (operation.kind == Operation::kNeighbour) {
    return engine_.listener().on_neighbour_issue({sizeof(NeighbourIssue), at.time, operation.cycles,
                                                  target_.cu,
                                                  static_cast<uint8_t>(operation.category)});
  }
  if (operation.kind == Operation::kTrapReturn) {
    if (waves_[index].is_live()) waves_[index].leave_handler(at.time + 1);
    return;
  }
  TracedWave* wave = running_wave(index, at);
  if (wave == nullptr) return;
  if (operation.kind == Operation::kBarrier) {
    finish_immediate(*wave, at);
    wave->at_barrier = generation_ < 12;
  } else if (operation.kind == Operation::kTrap) {
    leave_barrier(*wave, at.time);
    wave->enter_handler(at.time, at.offset, 1);
  } else {
    issue(*wave, at, operation.category, operation.cycles);
    if (operation.kind == Operation::kJump) wave->await_jump();
  }
}

uint64_t Reader::token_at(uint64_t position) const {
  const uint64_t offset = position / kNibblesPerByte;
  const uint64_t word = word_at(range_.bytes, offset);
  return position % 2 == 0 ? word : word >> 4 | word_at(range_.bytes, offset + 8) << 60;
}

// Returns the position of the next token.
uint64_t Reader::read_rare(const Shape& shape, uint64_t position) {
  const uint64_t token = token_at(position);
  const Moment at{clock_, position / kNibblesPerByte};
  uint64_t next = position + shape.nibbles;
  switch (shape.type) {
    case Type::kPadding:
      if (token == 0 && position % 2 == 0)
        return kNibblesPerByte * skip_zeros(range_, at.offset, engine_);
      break;
    case Type::kNewPc: {
      const uint64_t words = bits(token_at(position + 4), 0, generation_ < 12 ? 46 : 55);
      waves_[bits(token, 11, 5)].set_address(words << 2);
      break;
    }
    case Type::kLongWaveStart:
      // The variants that give registers or LDS, and no workgroup, have a further byte.
      if (generation_ == 12 && bits(token, 32, 1) != 0) next += 2;
      [[fallthrough]];
    case Type::kWaveStart:
      read_wave_start(token, at, shape.type == Type::kLongWaveStart);
      break;
    case Type::kWaveEnd:
      engine_.end_wave(at, layout_.wave_end.in(token));
      break;
    case Type::kShaderData:
    case Type::kShortShaderData:
      read_shader_data(token, at, shape.type == Type::kShortShaderData);
      break;
    case Type::kMisc:
      read_misc(token, at);
      break;
    case Type::kEvent:
      engine_.queue_event(at, queue_in(token, 14), bits(token, 18, 6), bits(token, 11, 1) != 0);
      break;
    case Type::kRegister:
      read_register(token, at);
      break;
    case Type::kRegisterInit:
      if (bits(token, 18, 2) == 2) engine_.dispatch(at, queue_in(token, 14), bits(token, 20, 32));
      break;
    case Type::kTimestamp:
      read_timestamp(token, at.offset);
      break;
    default:
      engine_.problems().add(Problem::Kind::kCorrupt, at.offset, "no token starts with {:#04x}",
                             bits(token, 0, 8));
      engine_.distrust_waves();
  }
  return next;
}

void Reader::read_wave_start(uint64_t token, Moment at, bool is_long) {
  WaveLaunch launch{layout_.wave_start.in(token),
                    {layout_.start_engine.in(token), layout_.start_pipe.in(token)}};
  launch.has_workgroup = generation_ == 12 && is_long && bits(token, 32, 1) == 0;
  if (launch.has_workgroup) launch.workgroup = bits(token, 33, 5);
  const uint64_t code = bits(token, 25, 7) - kFirstContextCode;
  if (code < kContextCodes) return switch_context(launch, at, code);
  engine_.start_wave(at, launch);
}

void Reader::switch_context(const WaveLaunch& launch, Moment at, uint64_t code) {
  const bool saves = bits(kSaveCodes, code, 1) != 0;
  const bool restores = bits(kRestoreCodes, code, 1) != 0;
  if (saves) engine_.save_wave(at, launch.slot);
  if (restores) engine_.restore_wave(at, launch);
  if (!engine_.is_traced(launch.slot) || !(saves || restores)) return;
  TracedWave& wave = engine_.traced(launch.slot);
  if (!wave.is_live()) {
    if (saves) return;
    engine_.adopt(at, launch.slot);
  }
  leave_barrier(wave, at.time);
  wave.enter_handler(at.time, at.offset, 1);
  wave.count_context_switch();
}

void Reader::read_shader_data(uint64_t token, Moment at, bool is_short) {
  if (generation_ == 11 && bits(token, 14, 1) != 0) return;  // a mask of lanes, not a value
  const unsigned size = is_short ? 8 : 32;
  const bool privileged =
      generation_ == 12 && bits(token, layout_.shader_value_first + size, 2) != 0;
  const Slot slot = layout_.shader_data.in(token);
  const auto flags = static_cast<uint8_t>((is_short ? 1 : 0) | (privileged ? 2 : 0));
  engine_.listener().on_shader_data({at.time, bits(token, layout_.shader_value_first, size),
                                     slot.cu, slot.simd, slot.index, flags},
                                    at.offset);
}

void Reader::read_misc(uint64_t token, Moment at) {
  constexpr EventType kByBit[] = {
      ROCPROF_TRACE_DECODER_EVENT_SPM_SAMPLE,
      ROCPROF_TRACE_DECODER_EVENT_GC_RINSE,
      ROCPROF_TRACE_DECODER_EVENT_NONE,
      ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT,
      ROCPROF_TRACE_DECODER_EVENT_TT_STALL_BEGIN,
      ROCPROF_TRACE_DECODER_EVENT_TT_STALL_END,
      ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_BEGIN,
      ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_END,
  };
  for (uint32_t mask = bits(token, 16, 8); mask != 0; mask &= mask - 1) {
    const int bit = std::countr_zero(mask);
    if (bit == 0 && generation_ == 10) {
      engine_.lose_packets(at);
    } else if (kByBit[bit] != ROCPROF_TRACE_DECODER_EVENT_NONE) {
      engine_.event(at, kByBit[bit]);
    }
    if (kByBit[bit] != ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT) continue;
    for (TracedWave& wave : engine_.traced_waves()) {
      if (wave.phase == Phase::kRunning) wave.phase = Phase::kInHandler;
    }
  }
}

void Reader::read_register(uint64_t token, Moment at) {
  const RegisterWrite write{queue_in(token, 7), static_cast<uint16_t>(bits(token, 16, 16)),
                            static_cast<uint32_t>(token >> 32)};
  if (write.address == Registers::kAnnouncements) {
    engine_.write_announcement(at, write);
  } else if (bits(token, 15, 1) != 0) {
    engine_.write_compute(at, write);
  }
}

// Holds a long delta, which may follow lost packets, or else a reading of the constant-rate clock.
void Reader::read_timestamp(uint64_t token, uint64_t offset) {
  uint64_t value = token >> 16;
  bool is_delta = bits(token, 14, 2) == 1;
  bool is_reading = bits(token, 14, 2) == 2;
  bool follows_loss = false;
  if (generation_ > 10) {
    value = bits(token, 12, generation_ == 11 ? 36 : 52);
    is_delta = bits(token, generation_ == 11 ? 9 : 7, 1) == 0;
    follows_loss = is_delta && bits(token, 8, 1) != 0;
    is_reading = !is_delta && bits(token, 8, 1) == 0;
  }
  if (is_delta) clock_ = std::min(clock_ + static_cast<int64_t>(value), kLatestTime);
  if (is_reading && value != 0) engine_.listener().on_clock_pair({clock_, value});
  if (follows_loss) engine_.lose_packets({clock_, offset});
}

}  // namespace
}  // namespace rdna

uint64_t read_rdna_tokens(const TokenRange& range, ShaderEngine& engine) {
  return rdna::Reader(range, engine).read();
}

}  // namespace waveprof::threadtrace
