#include "formats/torch/reader.h"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/json_stream.h"
#include "formats/torch/gpu_work.h"
#include "formats/torch/memory.h"

namespace waveprof::formats {
namespace {

bool is_backward_node(const TorchEvent& event) {
  return event.forward_thread != 0 ||
         event.name.starts_with("autograd::engine::evaluate_function") ||
         event.name == "torch::autograd::AccumulateGrad";
}

// Before PyTorch 1.12, steps and record_function blocks had the category of operators.
bool is_range_among_operators(const TorchEvent& event) {
  const std::string_view name = event.name;
  if (name.starts_with("ProfilerStep#") || name.starts_with("Optimizer.") ||
      name.starts_with("enumerate(DataLoader)")) {
    return true;
  }
  // In the oldest files an operator has a namespace or a place in autograd's graph, with these few
  // exceptions. In later ones, compiled kernels have neither.
  return event.category == "Operator" && !contains(name, "::") && !event.sequence &&
         !event.has_inputs && !is_backward_node(event) && name != "detach" && name != "detach_" &&
         name != "record_param_comms";
}

std::optional<Domain> domain_of(const TorchEvent& event) {
  const std::string_view category = event.category;
  if (category == "cpu_op" || category == "Operator") {
    return is_range_among_operators(event) ? Domain::kRange : Domain::kOperator;
  }
  if (category == "user_annotation") return Domain::kRange;
  if (category == "python_function") return Domain::kPython;
  if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
    if (event.name.starts_with("hip")) return Domain::kHipRuntime;
    return event.name.starts_with("cuda") ? Domain::kCudaRuntime : Domain::kCudaDriver;
  }
  return std::nullopt;
}

struct HeldSpan {
  Span row;
  uint32_t tid;
  uint32_t process;
};

// Spans go to the importer as they are read, once their process can be added to the catalog. That
// takes its host, which PyTorch writes before the events.
class Reader {
 public:
  Reader(const std::string& path, Importer& importer)
      : path_(path),
        importer_(importer),
        catalog_(importer.catalog),
        wants_details_(importer.wants_operator_details()),
        stream_(path, JsonStream::BadStrings::kRepair),
        devices_(catalog_),
        gpu_work_(importer, processes_),
        memory_(importer) {}

  void read() {
    if (stream_.at_array()) {
      has_header_ = true;
      read_events();
    } else {
      stream_.for_each_field([&](std::string_view key) { read_section(key); });
    }
    stream_.expect_end();
    if (!has_spans_ && gpu_work_.empty() && !unread_.empty()) {
      fail("{}: this Chrome trace is not torch.profiler's, which is the only kind that is read",
           path_);
    }
    processes_.finish(rank_, catalog_);
    open_processes();
    if (!is_repeat_) finish();
  }

 private:
  void read_section(std::string_view key) {
    if (key == "traceEvents") read_events();
    if (key == "schemaVersion") has_header_ = true;
    if (key == "roctracer_version" || key == "hip_runtime_version") devices_.note_rocm();
    if (key == "deviceProperties") {
      stream_.read([&](JsonValue& list) { devices_.read_properties(list); });
    }
    if (key == "host_name") {
      stream_.read([&](JsonValue& name) { host_ = catalog_.intern(name.text()); });
    }
    if (key == "baseTimeNanoseconds") {
      stream_.read([&](JsonValue& time) { realtime_offset_ = time.signed_integer(); });
    }
    if (key == "distributedInfo") stream_.read([&](JsonValue& job) { read_rank(job); });
  }

  void read_rank(JsonValue& job) {
    if (std::optional<JsonValue> rank = job.find("rank")) rank_ = rank->signed_integer();
  }

  void read_events() {
    std::vector<TorchEvent> events;
    const auto parse = [&](JsonValue& block) {
      events.clear();
      block.for_each_element([&](JsonValue& object) {
        read_torch_event(object, wants_details_, events.emplace_back());
      });
    };
    stream_.for_each_block(parse, [&] {
      for (const TorchEvent& event : events) take(event);
    });
  }

  void take(const TorchEvent& event) {
    ++ordinal_;
    if (event.phase == "M" && event.name == "thread_name") take_thread_name(event);
    if (event.phase == "M" && event.name == "process_name") processes_.note_process_name(event);
    if (event.memory_change != 0) memory_.keep(processes_.of_host_event(event), event);
    if (event.phase == "B") ++unread_[std::string(event.category)];  // torch.profiler writes none
    if (event.phase != "X") return;
    if (const std::optional<Domain> domain = domain_of(event)) return take_span(event, *domain);
    // These say again what other events do: the whole profile's length, and ranges on the GPU.
    if (event.category == "Trace" || event.category == "gpu_user_annotation") return;
    if (!gpu_work_.keep(event)) ++unread_[std::string(event.category)];
  }

  // The label is "thread 4242 (python3)". Autograd's thread also gets that of the one that made it.
  void take_thread_name(const TorchEvent& event) {
    if (!event.pid || !event.tid) return;
    const std::vector<std::string_view> parts = split(event.label, "()");
    StringId& name = thread_names_[{*event.pid, *event.tid}];
    if (catalog_[name].starts_with("pt_autograd")) return;
    name = catalog_.intern(parts.size() == 2 ? parts[1] : event.label);
  }

  Span span_of(const TorchEvent& event, Domain domain) {
    auto span = event.timed<Span>();
    span.name = catalog_.intern(event.name);
    span.domain = domain;
    span.details = catalog_.intern(event.details);
    // Of two spans with the same times, the one that began first is the outer one. The oldest files
    // list operators as they end, but number them as they begin.
    span.depth =
        event.category == "Operator" && event.external_id != 0 ? event.external_id : ordinal_;
    if (domain == Domain::kOperator) {
      if (event.sequence) span.value = *event.sequence + 1;
      if (is_backward_node(event)) span.flags = Span::kBackward;
    }
    return span;
  }

  void take_span(const TorchEvent& event, Domain domain) {
    has_spans_ = true;
    const uint32_t process = processes_.of_host_event(event);
    if (has_header_) open_processes();
    if (domain == Domain::kHipRuntime) devices_.note_rocm();
    if (event.correlation != 0) {
      processes_.note_call(process, event);
      gpu_work_.note_call(process, event);
    }
    if (event.is_collective) gpu_work_.note_collective_operator(process, event);

    const HeldSpan span{span_of(event, domain), static_cast<uint32_t>(event.tid.value_or(0)),
                        process};
    // A launch may yet get details from its kernel.
    if ((process >= ids_.size() && !is_repeat_) ||
        (wants_details_ && event.correlation != 0 && contains(event.name, "Launch"))) {
      held_spans_.push_back(span);
    } else if (!is_repeat_) {
      deliver(span);
    }
  }

  void deliver(HeldSpan span) {
    span.row.thread = ids_[span.process].thread(span.tid);
    importer_.add(span.row);
  }

  // Two processes of a file may have one pid, as in containers.
  void open_processes() {
    while (!is_repeat_ && ids_.size() < processes_.size()) {
      const std::string run = ids_.empty() ? path_ : fmt::format("{} {}", path_, ids_.size());
      const auto pid = static_cast<uint32_t>(processes_[ids_.size()].pid);
      const Process row{host_, process_of_run(catalog_, run, pid).guid, pid};
      is_repeat_ = !importer_.claim(catalog_[row.guid], path_) && ids_.empty();
      if (!is_repeat_) ids_.emplace_back(catalog_, row);
    }
  }

  // With what may have come after the events.
  void complete_process(uint32_t process, ProcessId id) {
    const TorchProcesses::Mark& mark = processes_[process];
    Process row = catalog_[id];
    row.realtime_offset = realtime_offset_;
    row.rank = mark.rank.value_or(0);
    if (mark.rank) row.flags |= Process::kRanked;
    catalog_.add(row);
    for (auto each = thread_names_.lower_bound({mark.pid, 0});
         each != thread_names_.end() && each->first.first == mark.pid; ++each) {
      catalog_.add(Thread{id, static_cast<uint32_t>(each->first.second), each->second});
    }
  }

  void finish() {
    for (const auto& [category, count] : unread_) {
      catalog_.count_loss(fmt::format("unread_{}_events", printable(category)), count);
    }
    catalog_.count_loss("repaired_strings", stream_.repaired_strings());
    std::vector<TorchOwner> owners;
    for (const ProcessIds& ids : ids_) {
      complete_process(owners.size(), ids.id());
      owners.push_back({ProcessIds(catalog_, catalog_[ids.id()]), devices_});
    }
    memory_.note_gpus(owners);
    gpu_work_.add_devices(owners);
    memory_.deliver(owners);
    for (HeldSpan span : held_spans_) {
      if (!is_set(span.row.details) && span.row.correlation != 0) {
        span.row.details = gpu_work_.details_for_launch(span.process, span.row.correlation);
      }
      deliver(span);
    }
    held_spans_ = {};
    importer_.promise(Promise::kAllSpans);
    gpu_work_.deliver(owners);
    importer_.promise(Promise::kEnd);
  }

  const std::string& path_;
  Importer& importer_;
  Catalog& catalog_;
  bool wants_details_;
  JsonStream stream_;
  TorchDevices devices_;  // what the file says for all of its processes
  TorchProcesses processes_;
  TorchGpuWork gpu_work_;
  TorchMemory memory_;

  bool has_header_ = false;  // false in a file that some tool rewrote with the events first
  bool is_repeat_ = false;   // another input has given its processes already
  StringId host_{};
  int64_t realtime_offset_ = 0;
  std::optional<uint32_t> rank_;
  std::deque<ProcessIds> ids_;

  uint32_t ordinal_ = 0;
  bool has_spans_ = false;
  SpillVector<HeldSpan> held_spans_;
  std::map<std::pair<uint64_t, uint64_t>, StringId> thread_names_;  // by pid and tid
  std::map<std::string, uint64_t> unread_;                          // by category
};

}  // namespace

void read_torch_trace(const std::string& path, Importer& importer) {
  Reader(path, importer).read();
}

}  // namespace waveprof::formats
