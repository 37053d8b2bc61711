#include "formats/rocprof_json/reader.h"
#include "formats/amd/arguments.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocprof_json/tables.h"

namespace waveprof::formats {
namespace {

// The fields that every kind of record has.
struct Common {
  uint64_t kind = 0;
  uint64_t operation = 0;
  uint64_t tid = 0;
  uint64_t correlation = 0;
  uint64_t external = 0;
  uint64_t ancestor = 0;
  Time start = 0;
  Time end = 0;
  int times_found = 0;
  std::optional<uint64_t> stream;

  void read_correlation(JsonValue& object) {
    object.for_each_field([&](std::string_view key, JsonValue& value) {
      if (key == "internal") correlation = value.integer();
      if (key == "external") external = value.integer();
      if (key == "ancestor") ancestor = value.integer();
    });
  }

  void read(std::string_view key, JsonValue& value) {
    if (key == "kind") kind = value.integer();
    if (key == "operation") operation = value.integer();
    if (key == "thread_id") tid = value.integer();
    if (key == "correlation_id") read_correlation(value);
    if (key == "stream_id") stream = read_handle(value);
    if (key == "start_timestamp" || key == "end_timestamp") {
      (key[0] == 's' ? start : end) = value.integer();
      ++times_found;
    }
  }
};

uint64_t read_address(JsonValue& value) {
  if (value.type() == JsonValue::Type::kObject) return read_handle(value);
  if (value.type() == JsonValue::Type::kNumber) return value.integer();
  return parse_unsigned(value.text()).value_or(0);
}

class RecordsReader {
 public:
  RecordsReader(JsonTables& tables, Importer& importer)
      : importer_(importer), catalog_(importer.catalog), tables_(tables) {}

  // Of callback_records or buffer_records.
  void read_lists(JsonStream& stream) {
    stream.for_each_field([&](std::string_view name) { read_list(name, stream); });
  }

  void finish() {
    importer_.promise(Promise::kAllSpans);
    // Counters can be collected without a kernel trace.
    for (const Kernel& kernel : counted_kernels_) {
      if (delivered_.insert(kernel.dispatch)) importer_.add_whatever_its_times(kernel);
    }
    importer_.promise(Promise::kEnd);
  }

 private:
  void read_list(std::string_view name, JsonStream& stream) {
    const auto each = [&](auto read_record) {
      stream.for_each_record([&](JsonValue& record) { (this->*read_record)(record); });
    };
    list_name_ = name;
    wants_arguments_ =
        is_call(domain_of(name)) ? importer_.wants_operator_details() : importer_.wants_details();
    if (name == "kernel_dispatch") return each(&RecordsReader::read_kernel);
    if (name == "counter_collection") return each(&RecordsReader::read_counters);
    if (name == "memory_copy") return each(&RecordsReader::read_copy);
    if (name == "memory_allocation" || name == "scratch_memory") {
      return each(&RecordsReader::read_allocation);
    }
    if (name.starts_with("pc_sample_")) {
      return importer_.wants<PcSample>() ? each(&RecordsReader::read_pc_sample) : void();
    }
    if (name.ends_with("_api") || name == "function_call") return each(&RecordsReader::read_span);
    uint64_t count = 0;
    stream.for_each_record([&](JsonValue&) { ++count; });
    catalog_.count_loss(fmt::format("unread_{}_records", printable(name)), count);
  }

  // Reads a record's common fields into `row`, and gives the others to `read_other`.
  Common read_record(JsonValue& record, auto& row, const auto& read_other) {
    Common common;
    record.for_each_field([&](std::string_view key, JsonValue& value) {
      common.read(key, value);
      read_other(key, value);
    });
    if (common.times_found != 2) {
      record.fail_expected("start_timestamp and end_timestamp in the record before this place");
    }
    fill(row, common);
    return common;
  }

  void fill(auto& row, const Common& common) {
    row.start = common.start;
    row.end = common.end;
    row.correlation = common.correlation;
    row.thread = tables_.process().thread(common.tid);
    if constexpr (requires { row.stream; }) {
      if (common.stream) row.stream = tables_.process().stream(*common.stream);
      if (const std::optional<StringId> region = tables_.region_names.find(common.external)) {
        row.range = catalog_.add(Scope{.name = *region});
      }
    }
  }

  void read_graph_field(std::string_view key, JsonValue& value, auto& work) {
    if (key == "graph_exec_id") work.graph = read_address(value);
    if (key == "graph_node_id") work.graph_node = read_address(value);
    if (key == "operator_id") work.operation = tables_.graph_operators[value.integer()];
    if (key == "operator_marks") work.marks = value.integer();
  }

  void read_kernel_field(std::string_view key, JsonValue& value, Kernel& kernel) {
    read_graph_field(key, value, kernel);
    if (key != "dispatch_info") return;
    value.for_each_field([&](std::string_view name, JsonValue& field) {
      Extent& workgroup = kernel.workgroup;
      if (name == "agent_id") kernel.device = tables_.agent(read_handle(field));
      if (name == "queue_id") kernel.queue = read_handle(field);
      if (name == "kernel_id") kernel.symbol = tables_.symbol(field.integer());
      if (name == "dispatch_id") kernel.dispatch = field.integer();
      if (name == "private_segment_size") kernel.private_bytes = field.integer();
      if (name == "group_segment_size") kernel.shared_bytes = field.integer();
      if (name == "workgroup_size") read_extent(field, workgroup.x, workgroup.y, workgroup.z);
      if (name == "grid_size") read_extent(field, kernel.grid_x, kernel.grid_y, kernel.grid_z);
    });
    kernel.name = catalog_[kernel.symbol].name;
  }

  void read_kernel(JsonValue& record) {
    Kernel kernel{};
    read_record(record, kernel, [&](std::string_view key, JsonValue& value) {
      read_kernel_field(key, value, kernel);
    });
    if (!is_set(kernel.symbol)) record.fail_expected("a kernel_id in the record before this place");
    delivered_.insert(kernel.dispatch);
    tables_.has_counters() ? importer_.add_whatever_its_times(kernel) : importer_.add(kernel);
  }

  void read_counters(JsonValue& record) {
    Kernel& kernel = counted_kernels_.emplace_back();
    Common common;
    std::vector<std::pair<uint64_t, double>> values;
    record.for_each_field([&](std::string_view key, JsonValue& value) {
      common.read(key, value);
      if (key == "dispatch_data") {
        value.for_each_field([&](std::string_view name, JsonValue& field) {
          common.read(name, field);
          read_kernel_field(name, field, kernel);
        });
      }
      if (key != "records" || !importer_.wants<CounterValue>()) return;
      value.for_each_element([&](JsonValue& entry) {
        JsonValue id = entry.require("counter_id");
        const uint64_t handle = read_handle(id);
        values.emplace_back(handle, entry.require("value").real());
      });
    });
    fill(kernel, common);
    std::unordered_map<uint64_t, uint64_t> instances;
    for (const auto& [handle, value] : values) {
      importer_.add(CounterValue{kernel.dispatch, value, kernel.device,
                                 tables_.counter(kernel.device, handle), instances[handle]++});
    }
  }

  void read_arguments(JsonValue& list, Span& span) {
    const std::string text = json_text([&](JsonWriter& json) {
      json.begin_object();
      list.for_each_element([&](JsonValue& argument) {
        const std::string_view name = argument.require("name").text();
        json.field(name, argument.require("value").text());
      });
      json.end_object();
    });
    set_arguments(catalog_, span, text);
  }

  void read_span(JsonValue& record) {
    Span span{};
    const Common common = read_record(record, span, [&](std::string_view key, JsonValue& value) {
      if (key == "args" && wants_arguments_) read_arguments(value, span);
      if (key == "value") span.value = value.integer();
      if (key == "backward" && value.raw() == "true") span.flags |= Span::kBackward;
      if (key == "unfinished" && value.raw() == "true") span.flags |= Span::kUnfinished;
    });
    const JsonTables::Kind& kind = tables_.kind(common.kind);
    std::string_view name = tables_.operation(common.kind, common.operation);
    span.parent_correlation = common.ancestor;
    span.category = kind.name;
    span.domain = is_set(kind.name) ? kind.domain : domain_of(list_name_);
    if (is_range(span.domain)) {
      if (name == "roctxProcessRangeA" || name == "roctxRangeStartA") span.flags |= Span::kDetached;
      if (name == "roctxMarkA" && span.start == span.end) span.flags |= Span::kMark;
      if (const auto message = tables_.messages.find(common.correlation)) name = catalog_[*message];
    }
    span.name = name.empty() && !is_set(kind.name)
                    ? catalog_.intern(fmt::format("{} {}", list_name_, common.operation))
                    : catalog_.intern(name);
    importer_.add(span);
  }

  void read_copy(JsonValue& record) {
    Copy copy{};
    uint64_t source = 0;
    uint64_t destination = 0;
    const Common common = read_record(record, copy, [&](std::string_view key, JsonValue& value) {
      if (key == "src_agent_id") source = read_handle(value);
      if (key == "dst_agent_id") destination = read_handle(value);
      if (key == "src_address") copy.source_address = read_address(value);
      if (key == "dst_address") copy.destination_address = read_address(value);
      if (key == "bytes") copy.bytes = value.integer();
      read_graph_field(key, value, copy);
    });
    copy.kind = copy_kind_of(tables_.operation(common.kind, common.operation));
    const DeviceId from = tables_.agent(source, source_kind(copy.kind));
    set_ends(copy, from, tables_.agent(destination, destination_kind(copy.kind)));
    importer_.add(copy);
  }

  void read_allocation(JsonValue& record) {
    Allocation row{};
    const Common common = read_record(record, row, [&](std::string_view key, JsonValue& value) {
      if (key == "agent_id") row.device = tables_.agent(read_handle(value));
      if (key == "queue_id") row.queue = read_handle(value);
      if (key == "address" || key == "starting_address") row.address = read_address(value);
      if (key == "allocation_size") row.bytes = value.integer();
      if (key == "flags") row.vendor_flags = value.integer();
    });
    set_operation(row, tables_.operation(common.kind, common.operation));
    if (list_name_ == "scratch_memory") row.memory = MemoryKind::kScratch;
    importer_.add(row);
  }

  void read_pc_sample(JsonValue& entry) {
    PcSample sample = read_json_pc_sample(entry, tables_, catalog_);
    if (list_name_.ends_with("stochastic")) sample.method = PcSample::Method::kStochastic;
    importer_.add(sample);
  }

  Importer& importer_;
  Catalog& catalog_;
  JsonTables& tables_;
  std::string_view list_name_;
  bool wants_arguments_ = false;
  SpillVector<Kernel> counted_kernels_;
  DispatchSet delivered_;
};

// rocprofv3 writes a process's tables before its records. In a file that was sorted or cut down,
// records may come first. They are passed over, and read by a second stream that follows the first.
class FileReader {
 public:
  FileReader(const std::string& path, Importer& importer)
      : path_(path), importer_(importer), stream_(path) {}

  void read() {
    stream_.for_each_field([&](std::string_view key) {
      if (key != "rocprofiler-sdk-tool") return;
      if (!stream_.at_array()) return read_process();
      stream_.for_each_element([&] { read_process(); });
    });
    stream_.expect_end();
  }

 private:
  void read_process() {
    JsonTables tables(path_, importer_);
    RecordsReader records(tables, importer_);
    std::optional<bool> is_wanted;
    const auto open = [&] {
      if (!is_wanted) is_wanted = tables.open();
      return *is_wanted;
    };
    std::vector<uint64_t> passed_over;
    stream_.for_each_field([&](std::string_view key) {
      if (key != "callback_records" && key != "buffer_records") {
        if (!is_wanted) tables.read_section(key, stream_);
      } else if (!tables.has_all_sections()) {
        passed_over.push_back(stream_.offset());
      } else if (open()) {
        records.read_lists(stream_);
      }
    });
    if (!open()) return;
    for (const uint64_t offset : passed_over) {
      if (!follower_) follower_.emplace(path_);
      follower_->skip_to(offset);
      records.read_lists(*follower_);
    }
    records.finish();
  }

  const std::string& path_;
  Importer& importer_;
  JsonStream stream_;
  std::optional<JsonStream> follower_;
};

}  // namespace

void read_rocprof_json(const std::string& path, Importer& importer) {
  FileReader(path, importer).read();
}

}  // namespace waveprof::formats
