#include "model/schema.h"

#include <type_traits>
#include <utility>

#include "model/entities.h"
#include "model/events.h"

namespace waveprof::model {
namespace {

// The table of the one row type among `Rows` whose id type is `Field`.
template <class Field, class... Rows>
constexpr uint32_t table_with_id() {
  return ((std::is_same_v<Field, typename Rows::Id> ? index_of(Rows::kTable) : 0) + ...);
}

std::string_view word_in(std::initializer_list<std::string_view> words, auto value) {
  return index_of(value) < words.size() ? words.begin()[index_of(value)] : "unknown";
}

// Only dataframes and Parquet files spell these out.
std::string_view name_of(Vendor vendor) {
  return word_in({"unknown", "amd", "nvidia"}, vendor);
}
std::string_view name_of(DeviceKind kind) {
  return word_in({"gpu", "cpu", "other"}, kind);
}
std::string_view name_of(Allocation::Operation operation) {
  return word_in({"allocate", "free", "reclaim"}, operation);
}
std::string_view name_of(OffCpu::Reason reason) {
  return word_in({"blocked", "preempted"}, reason);
}
std::string_view name_of(PcSample::Method method) {
  return word_in({"host_trap", "stochastic"}, method);
}
std::string_view name_of(Wait::Kind kind) {
  return word_in(
      {"host_for_device", "host_for_stream", "host_for_event", "stream_for_event", "node_for_node"},
      kind);
}
std::string_view name_of(MemoryEvent::Action action) {
  return word_in(
      {"allocate", "free", "fail", "identify", "driver_allocate", "driver_free", "driver_fail"},
      action);
}
std::string_view name_of(Standstill::Cause cause) {
  return word_in({"asked_for", "stalled", "moved_on", "ended"}, cause);
}

template <class Field>
constexpr Column column(std::string_view name, uint32_t offset) {
  constexpr auto kTarget =
      Table{table_with_id<Field, Process, Thread, Device, Stream, CodeObject, Symbol, Instruction,
                          Counter, Series, Frame, Stack, Scope, Operation>()};
  constexpr bool kIsId = is_set(kTarget) || std::is_same_v<Field, StringId>;
  constexpr auto kPlain =
      std::is_same_v<Field, double> ? Column::Type::kReal : Column::Type::kInteger;
  Column result{name, offset, sizeof(Field), kIsId ? Column::Type::kId : kPlain, kTarget};
  if constexpr (requires { name_of(Field{}); }) {
    result.word_for = [](uint32_t value) { return name_of(Field{value}); };
  }
  return result;
}

template <class Row>
consteval TableSchema table(std::string_view name, std::span<const Column> columns,
                            uint32_t key_bytes = 0) {
  uint32_t covered = 0;
  for (const Column& each : columns) covered += each.size;
  if (covered != sizeof(Row)) throw "the row has padding, or a field that is not listed";
  return {Row::kTable, name, sizeof(Row), key_bytes, columns};
}

#define COLUMN(Row, field) column<decltype(std::declval<Row>().field)>(#field, offsetof(Row, field))
#define TIME_COLUMN(Row, field)                          \
  Column {                                               \
    #field, offsetof(Row, field), 8, Column::Type::kTime \
  }
#define END_COLUMN(Row, field)                              \
  Column {                                                  \
    #field, offsetof(Row, field), 8, Column::Type::kEndTime \
  }

constexpr Column kProcessColumns[] = {
    COLUMN(Process, host),
    COLUMN(Process, guid),
    COLUMN(Process, pid),
    COLUMN(Process, pass),
    COLUMN(Process, parent_pid),
    COLUMN(Process, rank),
    COLUMN(Process, command),
    COLUMN(Process, flags),
    TIME_COLUMN(Process, start),
    END_COLUMN(Process, end),
    COLUMN(Process, realtime_offset),
};

constexpr Column kThreadColumns[] = {
    COLUMN(Thread, process),
    COLUMN(Thread, tid),
    COLUMN(Thread, name),
};

constexpr Column kDeviceColumns[] = {
    COLUMN(Device, process),
    COLUMN(Device, kind),
    COLUMN(Device, index),
    COLUMN(Device, node),
    COLUMN(Device, logical_node),
    COLUMN(Device, vendor),
    COLUMN(Device, name),
    COLUMN(Device, architecture),
    COLUMN(Device, uuid),
    COLUMN(Device, compute_units),
    COLUMN(Device, wave_size),
    COLUMN(Device, max_waves_per_unit),
    COLUMN(Device, max_groups_per_unit),
    COLUMN(Device, registers_per_unit),
    COLUMN(Device, shared_bytes_per_unit),
    COLUMN(Device, clock_mhz),
    COLUMN(Device, memory_bytes),
};

constexpr Column kStreamColumns[] = {
    COLUMN(Stream, number),
    COLUMN(Stream, process),
    COLUMN(Stream, name),
};

constexpr Column kCodeObjectColumns[] = {
    COLUMN(CodeObject, number),    COLUMN(CodeObject, process),    COLUMN(CodeObject, device),
    COLUMN(CodeObject, uri),       COLUMN(CodeObject, saved_as),   COLUMN(CodeObject, load_base),
    COLUMN(CodeObject, load_size), COLUMN(CodeObject, load_delta),
};

constexpr Column kSymbolColumns[] = {
    COLUMN(Symbol, number),           COLUMN(Symbol, process),
    COLUMN(Symbol, mangled_name),     COLUMN(Symbol, name),
    COLUMN(Symbol, code_object),      COLUMN(Symbol, address),
    COLUMN(Symbol, vector_registers), COLUMN(Symbol, accumulation_registers),
    COLUMN(Symbol, scalar_registers), COLUMN(Symbol, static_shared_bytes),
    COLUMN(Symbol, private_bytes),    COLUMN(Symbol, argument_bytes),
};

constexpr Column kInstructionColumns[] = {
    COLUMN(Instruction, offset), COLUMN(Instruction, code_object), COLUMN(Instruction, symbol),
    COLUMN(Instruction, text),   COLUMN(Instruction, source),
};

constexpr Column kCounterColumns[] = {
    COLUMN(Counter, device), COLUMN(Counter, name),       COLUMN(Counter, description),
    COLUMN(Counter, block),  COLUMN(Counter, expression), COLUMN(Counter, unit),
    COLUMN(Counter, number),
};

constexpr Column kSeriesColumns[] = {
    COLUMN(Series, process), COLUMN(Series, thread), COLUMN(Series, device),
    COLUMN(Series, name),    COLUMN(Series, unit),
};

constexpr Column kFrameColumns[] = {
    COLUMN(Frame, function), COLUMN(Frame, module), COLUMN(Frame, file),
    COLUMN(Frame, line),     COLUMN(Frame, flags),
};

constexpr Column kStackColumns[] = {
    COLUMN(Stack, parent),
    COLUMN(Stack, frame),
};

constexpr Column kScopeColumns[] = {
    COLUMN(Scope, parent),
    COLUMN(Scope, name),
    COLUMN(Scope, domain),
};

constexpr Column kAttributeColumns[] = {
    COLUMN(Attribute, process), COLUMN(Attribute, device),  COLUMN(Attribute, code_object),
    COLUMN(Attribute, symbol),  COLUMN(Attribute, counter), COLUMN(Attribute, name),
    COLUMN(Attribute, value),
};

constexpr Column kOperationColumns[] = {
    COLUMN(Operation, parent), COLUMN(Operation, name),  COLUMN(Operation, details),
    COLUMN(Operation, site),   COLUMN(Operation, flags),
};

constexpr Column kSpanColumns[] = {
    TIME_COLUMN(Span, start),  END_COLUMN(Span, end),
    COLUMN(Span, correlation), COLUMN(Span, parent_correlation),
    COLUMN(Span, value),       COLUMN(Span, thread),
    COLUMN(Span, name),        COLUMN(Span, domain),
    COLUMN(Span, flags),       COLUMN(Span, site),
    COLUMN(Span, details),     COLUMN(Span, category),
    COLUMN(Span, depth),
};

constexpr Column kKernelColumns[] = {
    TIME_COLUMN(Kernel, start),  END_COLUMN(Kernel, end),      COLUMN(Kernel, correlation),
    COLUMN(Kernel, dispatch),    COLUMN(Kernel, queue),        COLUMN(Kernel, graph),
    COLUMN(Kernel, graph_node),  COLUMN(Kernel, grid_x),       COLUMN(Kernel, grid_y),
    COLUMN(Kernel, grid_z),      COLUMN(Kernel, workgroup.x),  COLUMN(Kernel, workgroup.y),
    COLUMN(Kernel, workgroup.z), COLUMN(Kernel, shared_bytes), COLUMN(Kernel, private_bytes),
    COLUMN(Kernel, symbol),      COLUMN(Kernel, name),         COLUMN(Kernel, device),
    COLUMN(Kernel, stream),      COLUMN(Kernel, thread),       COLUMN(Kernel, range),
    COLUMN(Kernel, caller),      COLUMN(Kernel, operation),    COLUMN(Kernel, marks),
};

constexpr Column kCopyColumns[] = {
    TIME_COLUMN(Copy, start), END_COLUMN(Copy, end),        COLUMN(Copy, correlation),
    COLUMN(Copy, bytes),      COLUMN(Copy, queue),          COLUMN(Copy, graph),
    COLUMN(Copy, graph_node), COLUMN(Copy, source_address), COLUMN(Copy, destination_address),
    COLUMN(Copy, kind),       COLUMN(Copy, source_memory),  COLUMN(Copy, destination_memory),
    COLUMN(Copy, device),     COLUMN(Copy, source),         COLUMN(Copy, destination),
    COLUMN(Copy, stream),     COLUMN(Copy, thread),         COLUMN(Copy, range),
    COLUMN(Copy, caller),     COLUMN(Copy, operation),      COLUMN(Copy, marks),
};

constexpr Column kAllocationColumns[] = {
    TIME_COLUMN(Allocation, start), END_COLUMN(Allocation, end), COLUMN(Allocation, correlation),
    COLUMN(Allocation, address),    COLUMN(Allocation, bytes),   COLUMN(Allocation, queue),
    COLUMN(Allocation, operation),  COLUMN(Allocation, memory),  COLUMN(Allocation, vendor_flags),
    COLUMN(Allocation, device),     COLUMN(Allocation, stream),  COLUMN(Allocation, thread),
    COLUMN(Allocation, range),      COLUMN(Allocation, caller),
};

constexpr Column kSampleColumns[] = {
    TIME_COLUMN(Sample, time), COLUMN(Sample, period), COLUMN(Sample, thread),
    COLUMN(Sample, stack),     COLUMN(Sample, count),  COLUMN(Sample, event),
};

constexpr Column kOffCpuColumns[] = {
    TIME_COLUMN(OffCpu, start), END_COLUMN(OffCpu, end),   COLUMN(OffCpu, thread),
    COLUMN(OffCpu, reason),     COLUMN(OffCpu, stack),     COLUMN(OffCpu, cause),
    COLUMN(OffCpu, holder),     COLUMN(OffCpu, unseen_ns),
};

constexpr Column kCounterValueColumns[] = {
    COLUMN(CounterValue, dispatch), COLUMN(CounterValue, value),    COLUMN(CounterValue, device),
    COLUMN(CounterValue, counter),  COLUMN(CounterValue, instance),
};

constexpr Column kSeriesPointColumns[] = {
    TIME_COLUMN(SeriesPoint, time),
    COLUMN(SeriesPoint, value),
    COLUMN(SeriesPoint, series),
    COLUMN(SeriesPoint, reserved),
};

constexpr Column kPcSampleColumns[] = {
    TIME_COLUMN(PcSample, time),
    COLUMN(PcSample, dispatch),
    COLUMN(PcSample, correlation),
    COLUMN(PcSample, external_correlation),
    COLUMN(PcSample, exec_mask),
    COLUMN(PcSample, hardware_id),
    COLUMN(PcSample, count),
    COLUMN(PcSample, device),
    COLUMN(PcSample, instruction),
    COLUMN(PcSample, method),
    COLUMN(PcSample, flags),
    COLUMN(PcSample, stall_reason),
    COLUMN(PcSample, instruction_type),
    COLUMN(PcSample, wave_count),
    COLUMN(PcSample, wave_in_workgroup),
    COLUMN(PcSample, workgroup.x),
    COLUMN(PcSample, workgroup.y),
    COLUMN(PcSample, workgroup.z),
    COLUMN(PcSample, arbiter_state),
};

constexpr Column kCallTotalColumns[] = {
    COLUMN(CallTotal, calls),  COLUMN(CallTotal, total_ns),   COLUMN(CallTotal, min_ns),
    COLUMN(CallTotal, max_ns), COLUMN(CallTotal, squared_ns), COLUMN(CallTotal, thread),
    COLUMN(CallTotal, scope),
};

constexpr Column kWaitColumns[] = {
    TIME_COLUMN(Wait, start),  END_COLUMN(Wait, end),
    COLUMN(Wait, correlation), COLUMN(Wait, event_correlation),
    COLUMN(Wait, kind),        COLUMN(Wait, device),
    COLUMN(Wait, stream),      COLUMN(Wait, event_stream),
    COLUMN(Wait, thread),      COLUMN(Wait, reserved),
};

constexpr Column kMemoryEventColumns[] = {
    TIME_COLUMN(MemoryEvent, time),      COLUMN(MemoryEvent, address),
    COLUMN(MemoryEvent, bytes),          COLUMN(MemoryEvent, used_bytes),
    COLUMN(MemoryEvent, reserved_bytes), COLUMN(MemoryEvent, action),
    COLUMN(MemoryEvent, device),         COLUMN(MemoryEvent, site),
    COLUMN(MemoryEvent, flags),          COLUMN(MemoryEvent, thread),
    COLUMN(MemoryEvent, range),          COLUMN(MemoryEvent, operation),
    COLUMN(MemoryEvent, stack),
};

constexpr Column kStandstillColumns[] = {
    TIME_COLUMN(Standstill, start),  END_COLUMN(Standstill, end), COLUMN(Standstill, address),
    COLUMN(Standstill, correlation), COLUMN(Standstill, cause),   COLUMN(Standstill, state),
    COLUMN(Standstill, awaited),     COLUMN(Standstill, flags),   COLUMN(Standstill, thread),
    COLUMN(Standstill, stack),       COLUMN(Standstill, holder),  COLUMN(Standstill, subject),
    COLUMN(Standstill, thread_name), COLUMN(Standstill, signal),  COLUMN(Standstill, device),
    COLUMN(Standstill, stream),
};

constexpr TableSchema kSchemas[] = {
    table<Process>("processes", kProcessColumns, offsetof(Process, parent_pid)),
    table<Thread>("threads", kThreadColumns, offsetof(Thread, name)),
    table<Device>("devices", kDeviceColumns, offsetof(Device, node)),
    table<Stream>("streams", kStreamColumns, offsetof(Stream, name)),
    table<CodeObject>("code_objects", kCodeObjectColumns, offsetof(CodeObject, device)),
    table<Symbol>("symbols", kSymbolColumns, offsetof(Symbol, name)),
    table<Instruction>("instructions", kInstructionColumns, sizeof(Instruction)),
    table<Counter>("counters", kCounterColumns, offsetof(Counter, description)),
    table<Series>("series", kSeriesColumns, offsetof(Series, unit)),
    table<Frame>("frames", kFrameColumns, sizeof(Frame)),
    table<Stack>("stacks", kStackColumns, sizeof(Stack)),
    table<Scope>("scopes", kScopeColumns, sizeof(Scope)),
    table<Attribute>("attributes", kAttributeColumns, offsetof(Attribute, value)),
    table<Operation>("operations", kOperationColumns, sizeof(Operation)),
    table<Span>("spans", kSpanColumns),
    table<Kernel>("kernels", kKernelColumns),
    table<Copy>("copies", kCopyColumns),
    table<Allocation>("allocations", kAllocationColumns),
    table<Sample>("samples", kSampleColumns),
    table<OffCpu>("off_cpu", kOffCpuColumns),
    table<CounterValue>("counter_values", kCounterValueColumns),
    table<SeriesPoint>("series_points", kSeriesPointColumns),
    table<PcSample>("pc_samples", kPcSampleColumns),
    table<CallTotal>("call_totals", kCallTotalColumns),
    table<Wait>("waits", kWaitColumns),
    table<MemoryEvent>("memory_events", kMemoryEventColumns),
    table<Standstill>("standstills", kStandstillColumns),
};

}  // namespace

std::string_view name_of(Standstill::State state) {
  return word_in({"running", "sleeping", "uninterruptible", "stopped"}, state);
}

std::string_view name_of(Standstill::Awaited awaited) {
  return word_in(
      {"unknown", "time", "input", "pipe", "socket", "file", "descriptors", "child", "signal",
       "thread", "mutex", "read_write_lock", "file_lock", "gil", "futex", "gpu"},
      awaited);
}

std::span<const TableSchema> schemas() {
  return kSchemas;
}

const TableSchema* find_schema(Table table) {
  const uint32_t number = index_of(table);
  const uint32_t first_event = index_of(Table::kSpans);
  const uint32_t position =
      number < first_event ? number : number - first_event + kCatalogTableCount;
  const bool known = position - 1 < std::size(kSchemas) && kSchemas[position - 1].table == table;
  return known ? &kSchemas[position - 1] : nullptr;
}

}  // namespace waveprof::model
