// The bytes that an agent writes. docs/capture-format.md specifies them; released layouts never
// change, they only gain record types and trailing fields.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/ids.h"

namespace waveprof::capture {

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr uint64_t kHeadMagic = 0x4441454845564157;   // "WAVEHEAD"
inline constexpr uint64_t kChunkMagic = 0x4b4e484345564157;  // "WAVECHNK"

inline constexpr char kHeadSuffix[] = ".head";      // PartHeader, then definitions
inline constexpr char kLiveSuffix[] = ".live";      // the chunks being filled, kBufferBytes each
inline constexpr char kLogSuffix[] = ".log";        // full chunks, each followed by its seal
inline constexpr char kPackedSuffix[] = ".part";    // a finished part
inline constexpr char kLaunchSuffix[] = ".launch";  // what one launcher did, as lines of text

inline constexpr size_t kBufferBytes = 64 << 10;
inline constexpr size_t kMaxTextBytes = 1 << 20;

// The same moment on both clocks.
struct ClockPair {
  uint64_t ticks;
  model::Time nanoseconds;
};

struct LossCounter {
  uint64_t name;  // a StringId
  uint64_t count;
};

struct PartHeader {
  static constexpr uint32_t kClosed = 1;
  static constexpr uint32_t kBuffersRecords = 2;  // a collector holds records not yet written
  static constexpr uint32_t kRing = 4;            // old chunks are discarded on purpose
  static constexpr uint32_t kCalledExec = 8;
  static constexpr uint32_t kSeenToEnd = 16;  // by the launcher, which has set `closed`
  static constexpr uint32_t kKilled = 32;     // with that: by a signal that its parent did not send
  static constexpr uint32_t kFromOutside = 64;  // the launcher's samples of all its processes
  // Four bits from here tell which variable gave the rank. A lower number is an inner launcher's.
  static constexpr uint32_t kRankSourceShift = 8;

  uint32_t rank_source() const { return flags >> kRankSourceShift & 15; }

  uint64_t magic;
  uint32_t version;
  uint32_t flags;
  uint64_t definition_bytes;
  uint32_t pid;
  uint32_t parent_pid;
  int32_t rank;
  uint32_t pass;
  uint64_t launch;  // the same for every process under one launcher
  int64_t realtime_offset;
  ClockPair launched;  // taken by the launcher, so that the tick rate is always known
  ClockPair opened;
  ClockPair closed;
  uint64_t dropped_records;
  model::StringId host;
  model::StringId command;
  LossCounter losses[24];
};
static_assert(sizeof(PartHeader) == 504);

// A stream is a sequence of chunks that one thread writes.
struct ChunkHeader {
  uint64_t magic;  // written last; 0 in a buffer that is not in use
  uint32_t stream;
  uint32_t sequence;
  uint32_t tid;
  model::Domain domain;  // of the stream's enter and leave words
  uint32_t depth;        // how many of them were open when the chunk began
  uint32_t words;        // in the log; a live chunk ends at its first zero word
  ClockPair opened;
  uint64_t deadline;  // in ticks: later words go to a new chunk
  char thread_name[16];
};
static_assert(sizeof(ChunkHeader) == 72);

inline constexpr size_t kChunkWords = (kBufferBytes - sizeof(ChunkHeader)) / 8;

// Shows that a chunk reached the log whole.
constexpr uint64_t seal_of(const ChunkHeader& chunk) {
  return ~kChunkMagic ^ chunk.opened.ticks ^ (uint64_t{chunk.stream} << 32 | chunk.sequence);
}

// A word's low 2 bits are its tag. Enter and leave words go on with 22 bits of operand and 40 bits
// of signed ticks since the chunk opened.
enum class Tag : uint64_t {
  kEnd,
  kEnter,   // the operand is the name's StringId
  kLeave,   // the operand is the depth that remains
  kRecord,  // a RecordHeader, followed by its payload
};
inline constexpr uint32_t kMaxOperand = (1 << 22) - 1;

constexpr uint64_t timed_word(Tag tag, uint64_t operand, uint64_t ticks_since_opened) {
  return static_cast<uint64_t>(tag) | operand << 2 | ticks_since_opened << 24;
}

// Types below 64 are rows of the model's table with that number. In them a ThreadId is the
// system's thread id and a ProcessId is left out.
enum class RecordType : uint32_t {
  kString = 0,      // text; the argument is its id
  kWideEnter = 64,  // ticks; the argument is a StringId too large for an enter word
  kWideLeave,       // ticks; the argument is the depth that remains
  kRangeStart,      // DetachedRange; the argument is the name
  kRangeStop,       // DetachedRange
  kModule,          // Module
  kStackSample,     // StackSample, then its frames from the innermost; the argument is a count
  kNote,            // the argument is a StringId
  kSampledThread,   // SampledThread, to which the samples after it belong
  kSpanFacts,  // SpanFacts, of the span that its stream entered last; the argument is its flags
  kLeaveOutOfTurn,  // ticks; the argument is the depth of the one span that ends
  kWaitSample,      // WaitSample, then its frames from the innermost
  kGeneratedCode,   // GeneratedCode
  kMemoryCallers,   // the frames, as in a sample, of the stream's next MemoryEvent
  kStandstill,      // StandstillHeader, a model::Standstill of `argument` bytes, then its frames
};

struct RecordHeader {
  uint64_t tag : 2;
  uint64_t type : 7;
  uint64_t in_ticks : 1;  // a row's times are ticks, not nanoseconds
  uint64_t payload_bytes : 22;
  uint64_t argument : 32;

  size_t payload_words() const { return (payload_bytes + 7) / 8; }
};
static_assert(sizeof(RecordHeader) == 8);

// The fields of a model::Span that an enter word has no room for.
struct SpanFacts {
  model::StringId details;
  model::StringId site;
  uint64_t value;
};

struct DetachedRange {
  uint64_t ticks;
  uint64_t id;
};

// Code that was mapped at [start, end) from `ticks` on, until another module replaced it.
struct Module {
  uint64_t ticks;
  uint64_t start;
  uint64_t end;
  uint64_t bias;  // an address in the process minus the same address in the ELF file
  model::StringId path;
  model::StringId build_id;  // in hexadecimal
};

struct SampledThread {
  uint32_t pid;
  uint32_t tid;
  model::StringId name;
};

// The row's own thread is the chunk's SampledThread.
struct StandstillHeader {
  uint32_t holder_pid;
  uint32_t holder_tid;
};

struct StackSample {
  uint64_t ticks;
  uint64_t period;
  model::StringId event;
  uint32_t reserved;
};

// A wait of the sampled thread, with the fields of a model::OffCpu.
struct WaitSample {
  uint64_t start;  // in ticks
  uint64_t end;
  model::StringId cause;
  uint32_t holder_tid;
  uint32_t unseen_ns;
  uint32_t reserved;
};

// The name that a JIT compiler gave to the addresses [start, end) of a module, from `ticks` on.
struct GeneratedCode {
  uint64_t ticks;
  uint64_t start;
  uint64_t end;
  uint64_t frame;  // a named frame
};

// A frame is an address inside an instruction (for callers, the return address minus 1), or this.
inline constexpr uint64_t kNamedFrameBit = uint64_t{1} << 63;
constexpr uint64_t named_frame(model::FrameId frame, uint32_t line) {
  return kNamedFrameBit | uint64_t{line} << 32 | model::index_of(frame);
}

}  // namespace waveprof::capture
