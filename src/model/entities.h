// The rows of the catalog: the things that events refer to.
//
// Agents store these structs as they are, so they have no padding and only grow at the end; list
// a new field in schema.cpp too. Zero means unknown. Rows with the same key are the same thing.
#pragma once

#include "model/ids.h"

namespace waveprof::model {

struct Process {
  static constexpr Table kTable = Table::kProcesses;
  using Id = ProcessId;
  static constexpr uint32_t kUnclosed = 1;  // it ended, or still runs, without closing its part
  static constexpr uint32_t kRanked = 2;    // `rank` is known

  // Key.
  StringId host;
  StringId guid;
  uint32_t pid;
  uint32_t pass;  // of a counter collection in several runs, from 1

  uint32_t parent_pid;
  uint32_t rank;
  StringId command;
  uint32_t flags;
  Time start;
  Time end;
  int64_t realtime_offset;  // added to a Time, gives nanoseconds since the Unix epoch
};

struct Thread {
  static constexpr Table kTable = Table::kThreads;
  using Id = ThreadId;

  // Key.
  ProcessId process;
  uint32_t tid;  // 0 stands for an unknown thread of the process

  StringId name;
};

// A device as one process sees it.
struct Device {
  static constexpr Table kTable = Table::kDevices;
  using Id = DeviceId;

  // Key.
  ProcessId process;
  DeviceKind kind;
  uint32_t index;  // among the devices of its kind: the CUDA or HIP ordinal

  uint32_t node;          // AMD's absolute agent index
  uint32_t logical_node;  // AMD's relative agent index
  Vendor vendor;
  StringId name;
  StringId architecture;  // "gfx942", "sm_90"
  StringId uuid;
  uint32_t compute_units;
  uint32_t wave_size;
  uint32_t max_waves_per_unit;
  uint32_t max_groups_per_unit;
  uint32_t registers_per_unit;
  uint32_t shared_bytes_per_unit;
  uint32_t clock_mhz;
  uint64_t memory_bytes;
};

struct Stream {
  static constexpr Table kTable = Table::kStreams;
  using Id = StreamId;

  // Key.
  uint64_t number;
  ProcessId process;

  StringId name;
};

struct CodeObject {
  static constexpr Table kTable = Table::kCodeObjects;
  using Id = CodeObjectId;

  // Key.
  uint64_t number;
  ProcessId process;

  DeviceId device;
  StringId uri;
  StringId saved_as;  // a copy in the capture's folder
  uint64_t load_base;
  uint64_t load_size;
  int64_t load_delta;
};

// A kernel's code.
struct Symbol {
  static constexpr Table kTable = Table::kSymbols;
  using Id = SymbolId;

  // Key.
  uint64_t number;  // AMD's kernel id
  ProcessId process;
  StringId mangled_name;

  StringId name;  // an agent leaves this out; it is demangled when the capture is read
  CodeObjectId code_object;
  uint64_t address;
  uint32_t vector_registers;
  uint32_t accumulation_registers;
  uint32_t scalar_registers;
  uint32_t static_shared_bytes;
  uint32_t private_bytes;
  uint32_t argument_bytes;
};

struct Instruction {
  static constexpr Table kTable = Table::kInstructions;
  using Id = InstructionId;

  // Key.
  uint64_t offset;
  CodeObjectId code_object;
  SymbolId symbol;
  StringId text;
  StringId source;  // "file:line"
};

// A hardware counter that is read once for each dispatch.
struct Counter {
  static constexpr Table kTable = Table::kCounters;
  using Id = CounterId;

  // Key.
  DeviceId device;
  StringId name;

  StringId description;
  StringId block;
  StringId expression;
  StringId unit;
  uint64_t number;
};

// A quantity that is read over time. It may belong to a process, a thread or a device.
struct Series {
  static constexpr Table kTable = Table::kSeries;
  using Id = SeriesId;

  // Key.
  ProcessId process;
  ThreadId thread;
  DeviceId device;
  StringId name;

  StringId unit;
};

// A place in host code.
struct Frame {
  static constexpr Table kTable = Table::kFrames;
  using Id = FrameId;
  static constexpr uint32_t kInlined = 1;
  static constexpr uint32_t kInterpreted = 2;
  static constexpr uint32_t kGenerated = 4;  // by a JIT compiler, which gave its name

  // Key.
  StringId function;
  StringId module;
  StringId file;
  uint32_t line;
  uint32_t flags;
};

// A call stack, as its innermost frame and the stack of its caller.
struct Stack {
  static constexpr Table kTable = Table::kStacks;
  using Id = StackId;

  // Key.
  StackId parent;
  FrameId frame;
};

// A path of nested ranges or calls, as its innermost name and the path around it.
struct Scope {
  static constexpr Table kTable = Table::kScopes;
  using Id = ScopeId;

  // Key.
  ScopeId parent;
  StringId name;
  Domain domain;
};

// A fact without a column of its own, about whichever one of the owners is set.
struct Attribute {
  static constexpr Table kTable = Table::kAttributes;
  using Id = AttributeId;

  // Key.
  ProcessId process;
  DeviceId device;
  CodeObjectId code_object;
  SymbolId symbol;
  CounterId counter;
  StringId name;

  StringId value;
};

// A framework's operator, as one place in the program calls it with one set of inputs. The linker
// makes these for the operators that launch GPU work, and for those around them.
struct Operation {
  static constexpr Table kTable = Table::kOperations;
  using Id = OperationId;
  static constexpr uint32_t kBackward = 1;  // it is part of a backward pass

  // Key.
  OperationId parent;
  StringId name;
  StringId details;  // as in Span
  StringId site;     // as in Span; in a backward pass, that of the forward operator
  uint32_t flags;
};

}  // namespace waveprof::model
