#include "formats/xplane/host_plane.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/gpu_names.h"
#include "formats/input_format.h"
#include "formats/xplane/host_waits.h"
#include "formats/xplane/threads.h"

namespace waveprof::formats {
namespace {

// These only tie the two ends of something else together, for XLA's viewer.
bool is_bookkeeping(std::string_view name) {
  return name.starts_with("ThreadpoolListener::") || name.starts_with("end: ");
}

// "$model.py:42 forward" gives "model.py(42): forward", as PyTorch writes it.
std::string python_call(std::string_view name) {
  name.remove_prefix(1);
  const size_t space = name.rfind(' ');
  const size_t colon = name.rfind(':', space);
  if (space == name.npos || colon == name.npos) return std::string(name);
  return fmt::format("{}({}):{}", name.substr(0, colon), name.substr(colon + 1, space - colon - 1),
                     name.substr(space));
}

// The analysis knows a step by a name that ends in "step" and a number.
std::string step_name(const XEvent& event) {
  const std::string_view word = to_lower(event.name).ends_with("step") ? "" : " step";
  return fmt::format("{}{}#{}", event.name, word, event.stats.number(XStatKey::kStep));
}

// CUDA's tracer names a launch after its kernel, and a copy after its direction.
std::string name_of_gpu_call(const XEvent& event) {
  if (gpu_api_of(event.name)) return std::string(event.name.substr(0, event.name.find(' ')));
  if (event.stats.has(XStatKey::kMemsetDetails)) return "Memset";
  if (event.stats.has(XStatKey::kAllocationDetails)) return std::string(event.name);
  if (!event.stats.has(XStatKey::kCopyDetails)) return "LaunchKernel";
  const bool is_asynchronous = contains(event.stats.text(XStatKey::kCopyDetails), "async:1");
  return fmt::format("{}{}", event.name, is_asynchronous ? "Async" : "");
}

class ThreadReader {
 public:
  ThreadReader(const XLine& line, Importer& importer, ProcessIds& ids, XlaOperators& operators,
               GpuPlanes& gpus, HostWaits& waits)
      : importer_(importer),
        catalog_(importer.catalog),
        ids_(ids),
        operators_(operators),
        gpus_(gpus),
        waits_(waits) {
    // Some versions have a hash of 64 bits for an id. A name is followed by a slash and the id.
    const uint32_t tid = line.id & INT32_MAX;
    const std::string_view name = line.name.substr(0, line.name.find('/'));
    const bool is_named = is_set(catalog_[ids.thread(tid)].name);
    thread_ = catalog_.add(Thread{ids.id(), tid, is_named ? StringId{} : catalog_.intern(name)});
    is_runtimes_own_ = is_xla_worker(name) && !line.name.ends_with("/NVTX");
  }

  void take(const XEvent& event) {
    const XStats& stats = event.stats;
    if (stats.has(XStatKey::kCorrelation) && !event.name.starts_with("NVTX:"))
      return take_gpu_call(event);
    if (stats.has(XStatKey::kBytesAllocated)) return take_memory_reading(event);
    if (is_bookkeeping(event.name)) return;
    waits_.look_at(event, thread_);
    Span span{event.start, event.end};
    if (stats.has(XStatKey::kStep)) {
      span.name = catalog_.intern(step_name(event));
    } else if (event.name.starts_with('$')) {
      span.domain = Domain::kPython;
      span.name = name_of(event, [&] { return python_call(event.name); });
    } else if (const OperationId operation = operator_of(event); is_set(operation)) {
      describe_operator(operation, span);
    } else {
      span.domain = is_runtimes(event) ? Domain::kFunction : Domain::kRange;
      span.name = name_of(event, [&] { return event.name; });
      if (span.domain == Domain::kRange && span.start == span.end) span.flags = Span::kMark;
    }
    add_nesting(span);
  }

  void end_instruction() {
    if (is_set(instruction_.name)) add_nesting(std::exchange(instruction_, {}));
    open_operation_ = {};
  }

 private:
  StringId name_of(const XEvent& event, const auto& make_name) {
    StringId& name = names_[event.name_id];
    if (!is_set(name)) name = catalog_.intern(make_name());
    return name;
  }

  // Beside a GPU, XLA's instructions are known from their kernels.
  OperationId operator_of(const XEvent& event) {
    if (event.stats.has(XStatKey::kHloOp))
      return gpus_.empty() ? operators_.of_hlo(event) : OperationId{};
    return operators_.of_tensorflow(event.name, event.stats.text(XStatKey::kShapes));
  }

  void describe_operator(OperationId id, Span& span) const {
    const Operation& operation = catalog_[id];
    span.domain = Domain::kOperator;
    span.name = operation.name;
    span.details = operation.details;
    span.site = operation.site;
  }

  // The file does not tell the program's annotations from those of XLA itself, which would crowd
  // them out of the ranges. Whatever is inside one of XLA's is XLA's too.
  bool is_runtimes(const XEvent& event) {
    if (is_xla_compilation(event.name)) return false;
    if (event.start >= runtime_.start && event.end <= runtime_.end) return true;
    if (!is_runtimes_own_ && !event.stats.has(XStatKey::kRuntimeLink) &&
        !is_xla_runtime(event.name)) {
      return false;
    }
    runtime_ = {event.start, event.end};
    return true;
  }

  // Of two with the same times, the first in the line is the outer one.
  void add_nesting(Span span) {
    span.thread = thread_;
    if (span.flags == 0) span.depth = ++ordinal_;
    importer_.add(span);
  }

  void take_gpu_call(const XEvent& event) {
    Span span{event.start, event.end, correlation_of(event)};
    span.thread = thread_;
    // The same direction of a copy may block or not.
    StringId& name = call_names_[event.name_id];
    if (!is_set(name) || event.stats.has(XStatKey::kCopyDetails)) {
      name = catalog_.intern(name_of_gpu_call(event));
    }
    span.name = name;
    span.domain = gpu_api_of(event.name).value_or(gpus_.api());
    importer_.add(span);
    waits_.note_call(span, contains(catalog_[name], "Launch"));
    if (catalog_[span.name].ends_with("GraphLaunch"))
      return gpus_.note_graph_launch(span.correlation);
    const GpuPlanes::Launch* launch = gpus_.find_launch(span.correlation);
    if (launch == nullptr) return;
    // An instruction has no event on the host. It lasts from its first launch to its last.
    if (launch->starts_call || launch->instruction != open_operation_) {
      end_instruction();
      open_operation_ = launch->instruction;
      instruction_.start = span.start;
      describe_operator(open_operation_, instruction_);
    }
    instruction_.end = span.end;
  }

  // An allocator is named as "GPU_0_bfc".
  void take_memory_reading(const XEvent& event) {
    const std::string_view allocator = event.stats.text(XStatKey::kAllocator);
    SeriesId& series = memory_series_[allocator];
    if (!is_set(series)) {
      const std::vector<std::string_view> words = split(allocator, "_");
      const auto ordinal = parse_unsigned(words.size() > 1 && words[0] == "GPU" ? words[1] : "");
      const bool is_gpus = ordinal && ids_.has_device(*ordinal);
      series = catalog_.add(Series{ids_.id(),
                                   {},
                                   is_gpus ? ids_.device(*ordinal) : DeviceId{},
                                   catalog_.intern(fmt::format("XLA memory in {}", allocator)),
                                   catalog_.intern("bytes")});
    }
    if (is_set(catalog_[series].device) && event.stats.has(XStatKey::kAddress)) {
      using enum MemoryEvent::Action;
      importer_.add(MemoryEvent{.time = event.start,
                                .address = event.stats.number(XStatKey::kAddress),
                                .bytes = event.stats.number(XStatKey::kBlockBytes),
                                .used_bytes = event.stats.number(XStatKey::kBytesAllocated),
                                .action = event.name == "MemoryDeallocation" ? kFree : kAllocate,
                                .device = catalog_[series].device,
                                .thread = thread_});
    }
    if (!importer_.wants<SeriesPoint>()) return;
    const auto bytes = static_cast<double>(event.stats.number(XStatKey::kBytesAllocated));
    importer_.add(SeriesPoint{event.start, bytes, series});
  }

  Importer& importer_;
  Catalog& catalog_;
  ProcessIds& ids_;
  XlaOperators& operators_;
  GpuPlanes& gpus_;
  HostWaits& waits_;
  ThreadId thread_;
  bool is_runtimes_own_;
  NumberMap<StringId> names_;
  NumberMap<StringId> call_names_;
  std::map<std::string_view, SeriesId> memory_series_;
  uint32_t ordinal_ = 0;
  Span runtime_{.start = 1};  // the last of XLA's own that is inside no other
  OperationId open_operation_{};
  Span instruction_{};
};

}  // namespace

void read_host_plane(XPlane& plane, Importer& importer, ProcessIds& ids, XlaOperators& operators,
                     GpuPlanes& gpus) {
  HostWaits waits(importer);
  XEvent event;
  for (XLine line : plane.lines) {
    ThreadReader reader(line, importer, ids, operators, gpus, waits);
    while (plane.take_event(line, event)) reader.take(event);
    reader.end_instruction();
  }
  waits.deliver(gpus.api(), gpus.count() == 1);
}

}  // namespace waveprof::formats
