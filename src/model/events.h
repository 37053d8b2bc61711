// The rows that stream past a Sink, in no particular order. The layout rules of entities.h apply.
// A correlation id ties GPU work to the call that launched it, within one process.
#pragma once

#include "model/ids.h"

namespace waveprof::model {

// A stretch of time on a host thread: a range, an API call or an instrumented call.
struct Span {
  static constexpr Table kTable = Table::kSpans;
  static constexpr uint32_t kMark = 1;        // an instant; start equals end
  static constexpr uint32_t kDetached = 2;    // a start/stop range, which need not nest
  static constexpr uint32_t kUnfinished = 4;  // never closed; its end is the last known time
  static constexpr uint32_t kLaunchOnly = 8;  // from an agent: only the linker gets it
  static constexpr uint32_t kBackward = 16;   // an operator that is a node of autograd's graph

  Time start;
  Time end;
  uint64_t correlation;
  uint64_t parent_correlation;
  // Bytes sent, a lock's address, a range's payload, 1 plus an operator's sequence number, or the
  // graph node that a launch made while its stream was being captured.
  uint64_t value;
  ThreadId thread;
  StringId name;
  Domain domain;
  uint32_t flags;
  StringId site;      // a JSON object: the module and the lines that called an operator
  StringId details;   // a JSON object of arguments
  StringId category;  // the domain as an imported file spells it
  uint32_t depth;     // how many spans of its domain were open around it
};

struct Extent {
  uint32_t x;
  uint32_t y;
  uint32_t z;
};

// Lets the calls of operators be counted from GPU work alone. In each call, one piece of the work
// under it has that operator's bit: bit 1 for the innermost operator, bit 2 for the one around it,
// and so on. Bit 0 marks one piece of what the innermost operator launched itself.
using OperatorMarks = uint32_t;

struct Kernel {
  static constexpr Table kTable = Table::kKernels;

  Time start;
  Time end;
  uint64_t correlation;
  uint64_t dispatch;
  uint64_t queue;
  uint64_t graph;  // nonzero when a graph launched it
  uint64_t graph_node;
  // In work-items, as AMD counts: CUDA's grid times its block.
  uint64_t grid_x;
  uint64_t grid_y;
  uint64_t grid_z;
  Extent workgroup;
  uint32_t shared_bytes;   // static and dynamic, for each workgroup
  uint32_t private_bytes;  // scratch or local memory, for each work-item
  SymbolId symbol;
  StringId name;  // the symbol's, unless it was renamed
  DeviceId device;
  StreamId stream;
  ThreadId thread;
  ScopeId range;          // the ranges open at the launch
  ScopeId caller;         // the instrumented calls or operators open at the launch
  OperationId operation;  // the innermost at the launch or, in a graph, at its capture
  OperatorMarks marks;
};

struct Copy {
  static constexpr Table kTable = Table::kCopies;

  Time start;
  Time end;
  uint64_t correlation;
  uint64_t bytes;
  uint64_t queue;
  uint64_t graph;
  uint64_t graph_node;
  uint64_t source_address;
  uint64_t destination_address;
  CopyKind kind;
  MemoryKind source_memory;
  MemoryKind destination_memory;
  DeviceId device;  // the GPU that did it
  DeviceId source;
  DeviceId destination;
  StreamId stream;
  ThreadId thread;
  ScopeId range;
  ScopeId caller;
  OperationId operation;
  OperatorMarks marks;
};

struct Allocation {
  static constexpr Table kTable = Table::kAllocations;
  enum class Operation : uint32_t { kAllocate, kFree, kReclaim };

  Time start;
  Time end;
  uint64_t correlation;
  uint64_t address;
  uint64_t bytes;
  uint64_t queue;
  Operation operation;
  MemoryKind memory;
  uint32_t vendor_flags;
  DeviceId device;
  StreamId stream;
  ThreadId thread;
  ScopeId range;
  ScopeId caller;
};

struct Sample {
  static constexpr Table kTable = Table::kSamples;

  Time time;
  uint64_t period;  // what one sample stands for: CPU nanoseconds, or occurrences of `event`
  ThreadId thread;
  StackId stack;
  uint32_t count;  // more than 1 when periods passed before the thread could be interrupted
  StringId event;  // none for CPU time
};

struct OffCpu {
  static constexpr Table kTable = Table::kOffCpu;
  enum class Reason : uint32_t { kBlocked, kPreempted };

  Time start;
  Time end;
  ThreadId thread;
  Reason reason;
  // The rest is known of the waits in which the launcher looked at the thread.
  StackId stack;
  StringId cause;   // what it waited for, such as "sleep" or "GIL"
  ThreadId holder;  // of the GIL
  // The thread's short waits before this one that nobody looked at. They have rows of their own,
  // without a stack, and this one's stands for them.
  uint32_t unseen_ns;
};

// Belongs to the kernel with the same device and dispatch.
struct CounterValue {
  static constexpr Table kTable = Table::kCounterValues;

  uint64_t dispatch;
  double value;
  DeviceId device;
  CounterId counter;
  uint64_t instance;  // one row for each hardware instance; their sum is the counter's value
};

struct SeriesPoint {
  static constexpr Table kTable = Table::kSeriesPoints;

  Time time;
  double value;
  SeriesId series;
  uint32_t reserved;
};

struct PcSample {
  static constexpr Table kTable = Table::kPcSamples;
  enum class Method : uint32_t { kHostTrap, kStochastic };
  static constexpr uint32_t kIssued = 1;
  static constexpr uint32_t kDualIssue = 2;
  static constexpr uint32_t kHasMemoryCounters = 4;

  Time time;
  uint64_t dispatch;
  uint64_t correlation;
  uint64_t external_correlation;
  uint64_t exec_mask;
  uint64_t hardware_id;  // packed as rocprofiler-sdk's hw_id
  uint64_t count;        // NVIDIA delivers samples added up
  DeviceId device;
  InstructionId instruction;
  Method method;
  uint32_t flags;
  StringId stall_reason;
  StringId instruction_type;
  uint32_t wave_count;
  uint32_t wave_in_workgroup;
  Extent workgroup;
  uint32_t arbiter_state;  // packed as rocprofiler-sdk's snapshot
};

// Calls that were added up in the target instead of being recorded one by one.
struct CallTotal {
  static constexpr Table kTable = Table::kCallTotals;

  uint64_t calls;
  uint64_t total_ns;
  uint64_t min_ns;
  uint64_t max_ns;
  double squared_ns;
  ThreadId thread;
  ScopeId scope;
};

// What a synchronizing call waited for, where an input says so. It has that call's correlation id.
// A graph's edge is a wait too, in every launch of the graph.
struct Wait {
  static constexpr Table kTable = Table::kWaits;
  enum class Kind : uint32_t {
    kHostForDevice,
    kHostForStream,
    kHostForEvent,
    kStreamForEvent,  // the call returns at once, and `stream` waits
    kNodeForNode,     // `correlation` is the node that waits, and `event_correlation` the other
  };

  Time start;
  Time end;
  uint64_t correlation;
  uint64_t event_correlation;  // of the call that recorded the event
  Kind kind;
  DeviceId device;  // none if the runtime does not say
  StreamId stream;
  StreamId event_stream;  // where the event was recorded
  ThreadId thread;
  uint32_t reserved;
};

// A change in who holds a GPU's memory. A framework's allocator reserves large pieces from the
// driver, and gives blocks of them to tensors. Each row has the totals after it, so those are right
// even where rows are missing. The linker delivers a process's rows in order of time.
struct MemoryEvent {
  static constexpr Table kTable = Table::kMemoryEvents;
  enum class Action : uint32_t {
    // The framework's allocator.
    kAllocate,
    kFree,
    kFail,
    kIdentify,  // says what a block is, which may be older than the recording; it has no totals
    // The driver, whoever calls it. `used_bytes` is all that the process was seen to get from it.
    kDriverAllocate,
    kDriverFree,
    kDriverFail,
  };
  static constexpr uint32_t kParameter = 1;  // a module's parameter or buffer

  Time time;
  uint64_t address;  // of a failure: 1 plus the bytes that the GPU had free, if that is known
  uint64_t bytes;
  uint64_t used_bytes;
  uint64_t reserved_bytes;  // by the framework, with what is in use
  Action action;
  DeviceId device;
  StringId site;  // as in Span; none where it is the operation's
  uint32_t flags;
  ThreadId thread;
  ScopeId range;
  OperationId operation;
  StackId stack;  // the native callers of the driver
};

// Where a thread stood when its job had stalled or was ended, and what it waited for. The rows of
// one look at a job share their `end`. A row with a device is about GPU work that had been launched
// and had not finished.
struct Standstill {
  static constexpr Table kTable = Table::kStandstills;
  enum class Cause : uint32_t {
    kAskedFor,  // by `stacks`
    kStalled,
    kMovedOn,  // the stall is over, and the thread's or the work's earlier rows no longer hold
    kEnded,    // the last look before the job was killed, was told to end, or failed
  };
  enum class State : uint32_t { kRunning, kSleeping, kUninterruptible, kStopped };
  // As far as the system shows it. The stack says more.
  enum class Awaited : uint32_t {
    kUnknown,
    kTime,
    kInput,  // a terminal, standard input or a new connection
    kPipe,
    kSocket,
    kFile,
    kDescriptors,  // any of several, as in poll
    kChild,
    kSignal,
    kThread,  // to end
    kMutex,
    kReadWriteLock,
    kFileLock,
    kGil,
    kFutex,  // a condition, a semaphore, or a lock that keeps no owner
    kGpu,
  };
  static constexpr uint32_t kHoldsGil = 1;
  static constexpr uint32_t kHasTimeLimit = 2;
  static constexpr uint32_t kSpins = 4;         // it runs, but only to wait
  static constexpr uint32_t kHolderIsGone = 8;  // the thread that took the lock has ended

  Time start;        // since when it had stood there; for GPU work, since when that was known
  Time end;          // when it was seen there
  uint64_t address;  // of the lock
  uint64_t correlation;
  Cause cause;
  State state;
  Awaited awaited;
  uint32_t flags;
  ThreadId thread;
  StackId stack;
  ThreadId holder;       // of what it waits for, perhaps in another process
  StringId subject;      // the kernel's name, or the file's
  StringId thread_name;  // as Python knows it
  uint32_t signal;       // that ended the job
  DeviceId device;
  StreamId stream;
};

std::string_view name_of(Standstill::State state);
std::string_view name_of(Standstill::Awaited awaited);

}  // namespace waveprof::model
