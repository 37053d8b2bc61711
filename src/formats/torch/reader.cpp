#include "formats/torch/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/progress.h"
#include "formats/scope_index.h"
#include "formats/torch/event.h"

namespace waveprof::formats {
namespace {

// Before PyTorch 1.12 the categories had other names.
std::optional<Domain> domain_of(const TorchEvent& event) {
  const std::string_view category = event.category;
  if (category == "cpu_op" || category == "Operator") return Domain::kOperator;
  if (category == "user_annotation") return Domain::kRange;
  if (category == "python_function") return Domain::kPython;
  if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
    if (event.name.starts_with("hip")) return Domain::kHipRuntime;
    return event.name.starts_with("cuda") ? Domain::kCudaRuntime : Domain::kCudaDriver;
  }
  return std::nullopt;
}

CopyKind copy_kind_of(std::string_view name) {
  constexpr std::pair<std::string_view, CopyKind> kWords[] = {
      {"Memset", CopyKind::kMemset},       {"Fill", CopyKind::kMemset},
      {"HtoD", CopyKind::kHostToDevice},   {"HostToDevice", CopyKind::kHostToDevice},
      {"DtoH", CopyKind::kDeviceToHost},   {"DeviceToHost", CopyKind::kDeviceToHost},
      {"DtoD", CopyKind::kDeviceToDevice}, {"DeviceToDevice", CopyKind::kDeviceToDevice},
      {"HtoH", CopyKind::kHostToHost},     {"PtoP", CopyKind::kPeerToPeer}};
  for (const auto& [word, kind] : kWords) {
    if (name.find(word) != std::string_view::npos) return kind;
  }
  return CopyKind::kUnknown;
}

// From either half of "Memcpy HtoD (Pageable -> Device)".
MemoryKind memory_kind_in(std::string_view text) {
  if (text.find("Pageable") != std::string_view::npos) return MemoryKind::kPageable;
  if (text.find("Pinned") != std::string_view::npos) return MemoryKind::kPinned;
  if (text.find("Managed") != std::string_view::npos) return MemoryKind::kManaged;
  return text.find("Device") != std::string_view::npos ? MemoryKind::kDevice : MemoryKind::kUnknown;
}

// Gives spans their depth, and puts each after those inside it, as an agent would have.
void order_as_recorded(std::vector<Span>& spans) {
  std::sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
    return std::tie(a.thread, a.domain, a.start, b.end) <
           std::tie(b.thread, b.domain, b.start, a.end);
  });
  std::vector<Span> ordered;
  std::vector<Span> open;
  for (Span span : spans) {
    for (; !open.empty(); open.pop_back()) {
      const Span& outer = open.back();
      if (outer.thread == span.thread && outer.domain == span.domain && span.end <= outer.end)
        break;
      ordered.push_back(outer);
    }
    span.depth = open.size();
    open.push_back(span);
  }
  ordered.insert(ordered.end(), open.rbegin(), open.rend());
  spans = std::move(ordered);
}

// The file is one process's, but what describes that process can come after its events. So events
// are kept until the end, with a tid in place of each thread id.
class Reader {
 public:
  Reader(const std::string& path, Importer& importer)
      : path_(path), importer_(importer), catalog_(importer.catalog), document_(path) {}

  void read() {
    JsonValue root = document_.root();
    if (root.type() == JsonValue::Type::kArray) {
      read_events(root);
    } else {
      root.for_each_field(
          [&](std::string_view key, JsonValue& value) { read_section(key, value); });
    }
    if (spans_.empty() && gpu_events_.empty() && !unread_.empty()) {
      fail("{}: this Chrome trace is not torch.profiler's, which is the only kind that is read",
           path_);
    }
    const Process named = process_of_run(catalog_, path_, process_.pid);
    process_.guid = named.guid;
    if (!importer_.claim(catalog_[process_.guid], path_)) return;
    for (const auto& [category, count] : unread_) {
      catalog_.count_loss(fmt::format("unread_{}_events", printable(category)), count);
    }
    ProcessIds ids(catalog_, process_);
    describe(ids);
    deliver_spans(ids);
    for (const TorchEvent& event : gpu_events_) deliver_gpu_event(event, ids);
    for (const TorchEvent& event : memory_events_) {
      const DeviceId device = event.device ? ids.device(*event.device) : DeviceId{};
      const Series series{
          ids.id(), {}, device, catalog_.intern("PyTorch memory"), catalog_.intern("bytes")};
      importer_.add(SeriesPoint{event.start, *event.total_allocated, catalog_.add(series)});
    }
  }

 private:
  void read_section(std::string_view key, JsonValue& value) {
    if (key == "traceEvents") read_events(value);
    if (key == "deviceProperties")
      value.for_each_element([&](JsonValue& entry) { read_device(entry); });
    if (key == "host_name") process_.host = catalog_.intern(value.text());
    if (key == "baseTimeNanoseconds") process_.realtime_offset = value.signed_integer();
    if (key != "distributedInfo") return;
    if (std::optional<JsonValue> rank = value.find("rank")) {
      process_.rank = rank->signed_integer();
      process_.flags |= Process::kRanked;
    }
  }

  void read_device(JsonValue& entry) {
    Device& device = devices_.emplace_back();
    uint64_t capability = 0;
    uint64_t threads_per_unit = 0;
    entry.for_each_field([&](std::string_view key, JsonValue& value) {
      if (key == "id") device.index = value.integer();
      if (key == "name") device.name = catalog_.intern(value.text());
      if (key == "totalGlobalMem") device.memory_bytes = value.integer();
      if (key == "computeMajor") capability += 10 * value.integer();
      if (key == "computeMinor") capability += value.integer();
      if (key == "numSms") device.compute_units = value.integer();
      if (key == "warpSize") device.wave_size = value.integer();
      if (key == "maxThreadsPerMultiprocessor") threads_per_unit = value.integer();
      if (key == "regsPerMultiprocessor") device.registers_per_unit = value.integer();
      if (key == "sharedMemPerMultiprocessor") device.shared_bytes_per_unit = value.integer();
    });
    if (device.wave_size != 0) device.max_waves_per_unit = threads_per_unit / device.wave_size;
    const std::string_view name = catalog_[device.name];
    if (name.starts_with("AMD")) device.vendor = Vendor::kAmd;
    if (!name.starts_with("NVIDIA") && !name.starts_with("Tesla")) return;
    device.vendor = Vendor::kNvidia;
    device.architecture = catalog_.intern(fmt::format("sm_{}", capability));
  }

  void read_events(JsonValue& list) {
    Progress progress("reading " + file_name(path_));
    const bool with_shapes = importer_.wants_details();
    list.for_each_element([&](JsonValue& object) {
      keep(read_torch_event(object, with_shapes));
      progress.tick([&] { return document_.share_read(); });
    });
  }

  void keep(const TorchEvent& event) {
    if (event.phase == "M" && event.name == "thread_name" && event.pid && event.tid) {
      thread_names_[{*event.pid, *event.tid}] = event.label;
    }
    if (event.total_allocated) memory_events_.push_back(event);
    if (event.phase == "B") ++unread_[event.category];  // torch.profiler writes none
    if (event.phase != "X") return;
    if (const std::optional<Domain> domain = domain_of(event)) return keep_span(event, *domain);
    for (const char* category :
         {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"}) {
      if (event.category == category) return gpu_events_.push_back(event);
    }
    // These say again what other events do: the whole profile's length, and ranges on the GPU.
    if (event.category == "Trace" || event.category == "gpu_user_annotation") return;
    ++unread_[event.category];
  }

  void keep_span(const TorchEvent& event, Domain domain) {
    if (process_.pid == 0) process_.pid = event.pid.value_or(0);
    Span span{event.start, event.start + event.duration, event.correlation};
    span.thread = ThreadId{static_cast<uint32_t>(event.tid.value_or(0))};
    span.name = catalog_.intern(event.name);
    span.domain = domain;
    if (!event.input_shapes.empty()) {
      span.details = catalog_.intern(fmt::format(R"({{"Input Dims":{}}})", event.input_shapes));
    }
    spans_.push_back(span);
  }

  void describe(ProcessIds& ids) {
    for (Device device : devices_) {
      device.process = ids.id();
      ids.set_device(device.index, catalog_.add(device));
    }
    for (const auto& [owner, label] : thread_names_) {
      if (owner.first != process_.pid) continue;
      // "thread 4242 (python3)"
      const std::vector<std::string_view> parts = split(label, "()");
      catalog_.add(Thread{ids.id(), static_cast<uint32_t>(owner.second),
                          catalog_.intern(parts.size() == 2 ? parts[1] : label)});
    }
  }

  void deliver_spans(ProcessIds& ids) {
    order_as_recorded(spans_);
    for (Span& span : spans_) {
      span.thread = ids.thread(index_of(span.thread));
      if (is_range(span.domain)) ranges_.add(span);
      if (span.domain == Domain::kOperator) operators_.add(span);
      if (span.correlation != 0) launches_[span.correlation] = &span;
    }
    ranges_.finish(catalog_);
    operators_.finish(catalog_);
    for (Span& span : spans_) {
      if (span.correlation != 0) span.range = ranges_.innermost(span.thread, span.start);
      importer_.add(span);
    }
  }

  template <class Row>
  Row gpu_row(const TorchEvent& event, ProcessIds& ids) {
    Row row{event.start, event.start + event.duration, event.correlation};
    row.graph = event.graph;
    row.graph_node = event.graph_node;
    row.device = ids.device(event.device.value_or(event.pid.value_or(0)));
    row.stream = ids.stream(event.stream);
    const Span* launch = launches_[event.correlation];
    row.thread = launch != nullptr ? launch->thread : ids.thread(0);
    if (launch != nullptr) {
      row.range = launch->range;
      row.caller = operators_.innermost(launch->thread, launch->start);
    }
    return row;
  }

  void deliver_gpu_event(const TorchEvent& event, ProcessIds& ids) {
    if (event.category != "kernel" && event.category != "Kernel") {
      Copy copy = gpu_row<Copy>(event, ids);
      copy.bytes = event.bytes;
      copy.kind = copy_kind_of(event.name);
      if (const size_t arrow = event.name.find("->"); arrow != std::string_view::npos) {
        copy.source_memory = memory_kind_in(event.name.substr(0, arrow));
        copy.destination_memory = memory_kind_in(event.name.substr(arrow));
      }
      return importer_.add(copy);
    }
    Kernel kernel = gpu_row<Kernel>(event, ids);
    kernel.dispatch = ++last_dispatch_;
    kernel.workgroup = event.block;
    kernel.grid_x = uint64_t{event.grid.x} * event.block.x;
    kernel.grid_y = uint64_t{event.grid.y} * event.block.y;
    kernel.grid_z = uint64_t{event.grid.z} * event.block.z;
    kernel.shared_bytes = event.shared_bytes;
    kernel.name = catalog_.intern(event.name);
    Symbol symbol{0, ids.id(), kernel.name, kernel.name};
    symbol.vector_registers = event.registers;
    kernel.symbol = catalog_.add(symbol);
    importer_.add(kernel);
  }

  const std::string& path_;
  Importer& importer_;
  Catalog& catalog_;
  JsonDocument document_;
  Process process_{};
  std::vector<Device> devices_;
  std::map<std::pair<uint64_t, uint64_t>, std::string_view> thread_names_;
  std::vector<Span> spans_;
  std::vector<TorchEvent> gpu_events_;
  std::vector<TorchEvent> memory_events_;
  std::map<std::string_view, uint64_t> unread_;  // by category
  NumberMap<const Span*> launches_;
  ScopeIndex ranges_;
  ScopeIndex operators_;
  uint64_t last_dispatch_ = 0;
};

}  // namespace

void read_torch_trace(const std::string& path, Importer& importer) {
  Reader(path, importer).read();
}

}  // namespace waveprof::formats
