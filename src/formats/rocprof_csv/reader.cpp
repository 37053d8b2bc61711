#include "formats/rocprof_csv/reader.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "formats/amd/vocabulary.h"
#include "formats/io/progress.h"
#include "formats/rocprof_csv/run.h"

namespace waveprof::formats {
namespace {

struct TimeColumns {
  TimeColumns(const CsvFile& file, bool required)
      : start(required ? file.require("Start_Timestamp") : file.find("Start_Timestamp")),
        end(start >= 0 ? file.require("End_Timestamp") : CsvFile::kAbsent),
        correlation(file.find("Correlation_Id")) {}

  void read(const CsvRows& cells, auto& row) const {
    row.correlation = cells.integer_or(correlation, 0);
    if (start < 0) return;
    row.start = cells.integer(start);
    row.end = cells.integer(end);
  }

  int start;
  int end;
  int correlation;
};

// Those of the kernel trace and of the counter file, as ROCm 6, ROCm 7 and rocprof-compute
// name them.
struct KernelColumns {
  const CsvFile& file;
  TimeColumns times;
  int name = file.require("Kernel_Name");
  int agent = file.find("Agent_Id");
  int gpu = file.find("GPU_ID");
  int queue = file.find("Queue_Id");
  int stream = file.find("Stream_Id");
  int dispatch = file.find_any({"Dispatch_Id", "Correlation_Id"});
  int number = file.find("Kernel_Id");
  int graph = file.find("Graph_Exec_Id");
  int graph_node = file.find("Graph_Node_Id");
  int shared = file.find_any({"LDS_Block_Size", "Group_Segment_Size", "LDS_Per_Workgroup"});
  int scratch = file.find_any({"Scratch_Size", "Private_Segment_Size", "Scratch_Per_Workitem"});
  int vector = file.find_any({"VGPR_Count", "Arch_VGPR"});
  int accumulation = file.find_any({"Accum_VGPR_Count", "Accum_VGPR"});
  int scalar = file.find_any({"SGPR_Count", "SGPR"});
  int workgroup[3] = {file.find_any({"Workgroup_Size_X", "Workgroup_Size"}),
                      file.find("Workgroup_Size_Y"), file.find("Workgroup_Size_Z")};
  int grid[3] = {file.find_any({"Grid_Size_X", "Grid_Size"}), file.find("Grid_Size_Y"),
                 file.find("Grid_Size_Z")};

  DeviceId device(const CsvRows& row, CsvProcess& process) const {
    const DeviceId named = gpu >= 0 ? process.device(row.integer(gpu)) : process.agent(row, agent);
    return is_set(named) ? named : process.any_gpu();
  }
};

bool is_sum_label(std::string_view text) {
  const std::string word = to_lower(text);
  return word.empty() || word.starts_with("total") || word == "sum";
}

class Reader {
 public:
  Reader(std::vector<CsvInput> files, const std::string& prefix, Importer& importer)
      : files_(std::move(files)),
        importer_(importer),
        catalog_(importer.catalog),
        run_(importer, prefix),
        has_counters_(has(CsvKind::kCounters)),
        locates_dispatches_(has(CsvKind::kPcSamples) && importer.wants<PcSample>()) {}

  void read() {
    const auto after_spans = std::ranges::partition_point(
        files_, [](const CsvInput& input) { return input.kind <= CsvKind::kApiCalls; });
    for (const CsvInput& input : std::span(files_.begin(), after_spans)) read(input);
    importer_.promise(Promise::kAllSpans);
    for (const CsvInput& input : std::span(after_spans, files_.end())) read(input);
    run_.finish();
    importer_.promise(Promise::kEnd);
  }

 private:
  bool has(CsvKind kind) const {
    return std::any_of(files_.begin(), files_.end(),
                       [&](const CsvInput& input) { return input.kind == kind; });
  }

  void read(const CsvInput& input) {
    CsvFile file(input.path, telling_columns());
    read(file, input.kind);
    if (const std::string& note = file.rounding_note(); !note.empty()) catalog_.add_note(note);
  }

  void read(CsvFile& file, CsvKind kind) {
    switch (kind) {
      case CsvKind::kAgents:
        return run_.read_agents(file);
      case CsvKind::kThreads:
        return read_threads(file);
      case CsvKind::kApiCalls:
        return read_spans(file);
      case CsvKind::kCounters:
        return read_counters(file);
      case CsvKind::kKernels:
        return read_kernels(file);
      case CsvKind::kCopies:
        return read_copies(file);
      case CsvKind::kPcSamples:
        return read_pc_samples(file);
      default:
        return read_allocations(file, kind);
    }
  }

  // Calls `visit(row, process)`; thread_of() is then that row's.
  void for_each_row(CsvFile& file, const auto& visit) {
    const CsvRun::Owner owner(file);
    thread_column_ = owner.tid;
    Progress progress("reading " + file_name(file.path()));
    // A row of sums under a short file can look like an event.
    const int label = file.find_any({"Kind", "Domain"});
    file.for_each_row([&](const CsvRows& row) {
      if (label >= 0 && row.raw(label).size() < 10 && is_sum_label(row.text(label))) {
        row.fail_expected(label, "the kind of an event");
      }
      if (CsvProcess* process = run_.process_of(row, owner)) visit(row, *process);
      progress.tick([&] { return file.share_read(); });
    });
  }

  ThreadId thread_of(const CsvRows& row, CsvProcess& process) const {
    return process.thread(row.integer_or(thread_column_, 0));
  }

  void read_threads(CsvFile& file) {
    const int name = file.require("Thread_Name");
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      Thread thread = catalog_[thread_of(row, process)];
      thread.name = catalog_.intern(row.text(name));
      catalog_.add(thread);
    });
  }

  void read_spans(CsvFile& file) {
    const TimeColumns times(file, true);
    const int category = file.require("Domain");
    const int name = file.require("Function");
    StringId last_category{};
    Domain domain = Domain::kOtherApi;
    bool is_backward = false;
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      if (const std::string_view text = row.text(category); text != catalog_[last_category]) {
        last_category = catalog_.intern(text);
        domain = domain_of(text);
        is_backward = text == kBackwardCategory;
      }
      Span span{.thread = thread_of(row, process),
                .name = catalog_.intern(row.text(name)),
                .domain = domain,
                .category = last_category};
      times.read(row, span);
      if (is_range(domain) && span.start == span.end) span.flags = Span::kMark;
      if (is_backward) {
        span.flags = Span::kBackward;
        span.category = {};
      }
      importer_.add(span);
    });
  }

  CsvProcess::KnownKernel identify(const CsvRows& row, const KernelColumns& columns,
                                   CsvProcess& process) {
    const uint64_t number = row.integer_or(columns.number, 0);
    const std::string_view name = row.text(columns.name);
    CsvProcess::KnownKernel& known = process.kernels[number];
    if (is_set(known.symbol) && catalog_[known.name] == name) return known;
    known.name = catalog_.intern(name);
    Symbol symbol{number, process.id(), known.name, known.name};
    symbol.vector_registers = row.integer_or(columns.vector, 0);
    symbol.accumulation_registers = row.integer_or(columns.accumulation, 0);
    symbol.scalar_registers = row.integer_or(columns.scalar, 0);
    known.symbol = catalog_.add(symbol);
    return known;
  }

  Kernel parse_kernel(const CsvRows& row, const KernelColumns& columns, CsvProcess& process) {
    Kernel kernel{};
    columns.times.read(row, kernel);
    kernel.dispatch = row.integer_or(columns.dispatch, 0);
    kernel.queue = row.integer_or(columns.queue, 0);
    kernel.graph = row.integer_or(columns.graph, 0);
    kernel.graph_node = row.integer_or(columns.graph_node, 0);
    const auto sizes = [&](const int (&axes)[3]) {
      return std::array{row.integer_or(axes[0], 0), row.integer_or(axes[1], 0),
                        row.integer_or(axes[2], 0)};
    };
    set_launch_shape(kernel, sizes(columns.grid), sizes(columns.workgroup));
    kernel.shared_bytes = row.integer_or(columns.shared, 0);
    kernel.private_bytes = row.integer_or(columns.scratch, 0);
    const CsvProcess::KnownKernel known = identify(row, columns, process);
    kernel.symbol = known.symbol;
    kernel.name = known.name;
    kernel.device = columns.device(row, process);
    if (columns.stream >= 0) kernel.stream = process.stream(row.integer_or(columns.stream, 0));
    kernel.thread = thread_of(row, process);
    if (locates_dispatches_) process.device_of_dispatch[kernel.dispatch] = kernel.device;
    return kernel;
  }

  void read_kernels(CsvFile& file) {
    const KernelColumns columns{file, {file, true}};
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      const Kernel kernel = parse_kernel(row, columns, process);
      if (!has_counters_) return importer_.add(kernel);
      process.delivered.insert(kernel.dispatch);
      importer_.add_whatever_its_times(kernel);
    });
  }

  void read_counters(CsvFile& file) {
    const KernelColumns columns{file, {file, false}};
    const int dispatch_column = file.require("Dispatch_Id");
    const int name = file.require("Counter_Name");
    const int value = file.require("Counter_Value");
    const bool wanted = importer_.wants<CounterValue>();
    bool gave_kernels = false;
    DeviceId labelled{};
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      const uint64_t dispatch = row.integer(dispatch_column);
      if (process.delivered.insert(dispatch)) {
        importer_.add_whatever_its_times(parse_kernel(row, columns, process));
        gave_kernels = true;
      }
      if (!wanted) return;
      const DeviceId device = columns.device(row, process);
      if (std::exchange(labelled, device) != device && columns.agent >= 0) {
        catalog_.add(Attribute{.device = device,
                               .name = catalog_.intern(kAgentLabel),
                               .value = catalog_.intern(trim(row.text(columns.agent)))});
      }
      const CounterId counter = catalog_.add(Counter{device, catalog_.intern(row.text(name))});
      importer_.add(CounterValue{dispatch, row.real(value), device, counter});
    });
    if (gave_kernels && columns.times.start < 0) {
      catalog_.add_note(file.path() + " has no timestamps, so its kernels have no durations");
    } else if (gave_kernels) {
      catalog_.add_note("some times are from counter runs, which run one kernel at a time");
    }
  }

  void read_copies(CsvFile& file) {
    const TimeColumns times(file, true);
    const int direction = file.require("Direction");
    const int source = file.find("Source_Agent_Id");
    const int destination = file.find("Destination_Agent_Id");
    const int stream = file.find("Stream_Id");
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      Copy copy{.kind = copy_kind_of(trim(row.text(direction))), .thread = thread_of(row, process)};
      times.read(row, copy);
      const DeviceId from = process.agent(row, source, source_kind(copy.kind));
      set_ends(copy, from, process.agent(row, destination, destination_kind(copy.kind)));
      if (stream >= 0) copy.stream = process.stream(row.integer_or(stream, 0));
      importer_.add(copy);
    });
  }

  void read_allocations(CsvFile& file, CsvKind kind) {
    const TimeColumns times(file, true);
    const int operation = file.require("Operation");
    const int agent = file.find("Agent_Id");
    const int bytes = file.find("Allocation_Size");
    const int address = file.find("Address");
    const int queue = file.find("Queue_Id");
    const int flags = file.find("Alloc_Flags");
    // `rocpd convert` lists scratch memory in both files.
    const bool skips_scratch = kind == CsvKind::kAllocations && has(CsvKind::kScratch);
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      Allocation allocation{.address = row.integer_or(address, 0),
                            .bytes = row.integer_or(bytes, 0),
                            .queue = row.integer_or(queue, 0),
                            .vendor_flags = static_cast<uint32_t>(row.integer_or(flags, 0)),
                            .device = process.agent(row, agent),
                            .thread = thread_of(row, process)};
      times.read(row, allocation);
      set_operation(allocation, row.text(operation));
      if (!skips_scratch || allocation.memory != MemoryKind::kScratch) importer_.add(allocation);
    });
  }

  void read_pc_samples(CsvFile& file) {
    if (!importer_.wants<PcSample>()) {
      if (files_.size() == 1) catalog_.add_note("the input has PC samples; see 'waveprof analyze'");
      return;
    }
    const int time = file.require("Sample_Timestamp");
    const int mask = file.require("Exec_Mask");
    const int dispatch = file.require("Dispatch_Id");
    const int text = file.require("Instruction");
    const int source = file.find("Instruction_Comment");
    const int correlation = file.find("Correlation_Id");
    const int issued = file.find("Wave_Issued_Instruction");
    const int type = file.find("Instruction_Type");
    const int reason = file.find("Stall_Reason");
    const int waves = file.find("Wave_Count");
    for_each_row(file, [&](const CsvRows& row, CsvProcess& process) {
      PcSample sample{row.integer(time), row.integer(dispatch), row.integer_or(correlation, 0)};
      sample.exec_mask = row.integer(mask);
      sample.count = 1;
      sample.device = process.device_of_dispatch[sample.dispatch];
      if (!is_set(sample.device)) sample.device = process.any_gpu();
      sample.instruction = catalog_.add(Instruction{.text = catalog_.intern(row.text(text)),
                                                    .source = catalog_.intern(row.text(source))});
      if (reason >= 0) sample.method = PcSample::Method::kStochastic;
      if (row.integer_or(issued, 0) != 0) sample.flags = PcSample::kIssued;
      sample.stall_reason = catalog_.intern(row.text(reason));
      sample.instruction_type = catalog_.intern(row.text(type));
      sample.wave_count = row.integer_or(waves, 0);
      importer_.add(sample);
    });
  }

  std::vector<CsvInput> files_;
  Importer& importer_;
  Catalog& catalog_;
  CsvRun run_;
  bool has_counters_;
  bool locates_dispatches_;
  int thread_column_ = CsvFile::kAbsent;
};

}  // namespace

void read_rocprof_csv(std::vector<CsvInput> files, const std::string& prefix, Importer& importer) {
  std::sort(files.begin(), files.end(), [](const CsvInput& a, const CsvInput& b) {
    return std::tie(a.kind, a.path) < std::tie(b.kind, b.path);
  });
  Reader(std::move(files), prefix, importer).read();
}

}  // namespace waveprof::formats
