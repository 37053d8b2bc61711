// What a thread trace decodes into. Times are shader cycles. The plain records are those of the
// C interface, so that the library passes them on as they are.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "rocprof_trace_decoder/trace_decoder_types.h"

namespace waveprof::threadtrace {

using Pc = rocprofiler_thread_trace_decoder_pc_t;
using Occupancy = rocprofiler_thread_trace_decoder_occupancy_t;
using CounterSample = rocprofiler_thread_trace_decoder_perfevent_t;
using ClockPair = rocprofiler_thread_trace_decoder_realtime_t;
using ShaderData = rocprofiler_thread_trace_decoder_shaderdata_t;
using NeighbourIssue = rocprofiler_thread_trace_decoder_inst_other_simd_t;
using Event = rocprofiler_thread_trace_decoder_event_t;
using EventType = rocprofiler_thread_trace_decoder_event_type_t;
using Dispatch = rocprofiler_thread_trace_decoder_dispatch_t;

inline bool is_known(Pc pc) {
  return pc.address != 0 || pc.code_object_id != 0;
}

// A Pc as the key of a map, in the order of a listing.
using PcKey = std::pair<uint64_t, uint64_t>;
inline PcKey key_of(Pc pc) {
  return {pc.code_object_id, pc.address};
}

// All that a token tells of an instruction. Numbered as in the C interface.
enum class Category : uint8_t {
  kNone,
  kScalarMemory,
  kScalarAlu,
  kVectorMemory,
  kFlat,
  kLds,
  kVectorAlu,
  kJump,       // a branch that was taken
  kNext,       // one that was not
  kImmediate,  // done by the scheduler: waits, s_nop, barriers
  kContext,    // no instruction, but time in a trap handler or saved to memory
  kMessage,
  kBvh,
};

const char* name_of(Category category);

// An index into the stream's InstructionTable.
using InstructionId = uint32_t;
inline constexpr InstructionId kUnplaced = 0;

// A span of time as a step holds it. The limit leaves room to add a few more.
inline int32_t cycles(int64_t span) {
  constexpr int64_t kLimit = INT32_MAX - (1 << 24);
  return static_cast<int32_t>(span < 0 ? 0 : span > kLimit ? kLimit : span);
}

// One execution of an instruction by a wave.
struct Step {
  int64_t time = 0;      // of the first attempt to issue
  int32_t duration = 0;  // the stall, then the time to issue (gfx9) or to execute
  int32_t stall = 0;
  uint64_t offset = 0;  // of its token in the stream
  InstructionId instruction = kUnplaced;
  Category category = Category::kNone;
  uint8_t opcode = 0;  // the token's own, finer class
  // The wave was already stalled this long before `time`, while the last step was still issuing.
  uint16_t early_stall = 0;

  int64_t end() const { return time + duration; }
};

// Where on a shader engine a wave lives.
struct Slot {
  uint8_t cu = 0;  // on RDNA, 128 * shader array + workgroup processor
  uint8_t simd = 0;
  uint8_t index = 0;

  static constexpr size_t kPerCu = 4 * 32;
  size_t within_cu() const { return simd * 32 + index; }
  size_t within_engine() const { return (cu % 32 | cu / 128 * 16) * kPerCu + within_cu(); }
};

template <class Record>
Slot slot_of(const Record& record) {
  return {record.cu, record.simd, record.wave_id};
}

// A wave on the traced compute unit, or a piece of a long one.
struct Wave {
  Slot slot;
  uint8_t queue = 0;  // micro engine << 4 | pipe
  uint8_t workgroup = 0;
  uint8_t context_switches = 0;
  bool is_first_piece = true;
  Pc entry{};
  int64_t begin = 0;
  int64_t end = 0;  // in the last piece
  std::span<const Step> steps;
};

// A reason why the records are not all that happened. Repeats are counted; the first is described.
struct Problem {
  enum class Kind {
    kPacketsLost,
    kZeroFilled,
    kCorrupt,
    kTruncated,
    kUnknownPosition,
    kMissingCode,
    kMismatch,
    kMarkers,
  };
  Kind kind;
  uint64_t offset = 0;
  std::string cause;
  uint64_t count = 1;
};

class InstructionTable;

// Gets a stream's records as they are decoded, in the stream's order within each type.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_wave(const Wave&, const InstructionTable&) {}
  virtual void on_occupancy(const Occupancy&) {}
  virtual void on_counters(const CounterSample&) {}
  virtual void on_clock_pair(const ClockPair&) {}
  virtual void on_shader_data(const ShaderData&, uint64_t /*offset*/) {}
  virtual void on_neighbour_issue(const NeighbourIssue&) {}
  virtual void on_event(const Event&) {}
  virtual void on_dispatch(const Dispatch&) {}
};

}  // namespace waveprof::threadtrace
