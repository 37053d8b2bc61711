#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "formats/amd/code_numbers.h"
#include "formats/amd/vocabulary.h"
#include "formats/io/progress.h"
#include "formats/rocprof_csv/file_set.h"
#include "formats/rocprof_csv/writer.h"

namespace waveprof::formats {
namespace {

// As rocprofv3 prints it, unless that would drop digits.
std::string format_counter(double value) {
  const std::string text = value >= 1 ? fmt::format("{:.6f}", value) : fmt::format("{:.8e}", value);
  return parse_real(text) == value ? text : format_real(value);
}

// A size that is not known leaves its cell empty.
CsvWriter& add_size(CsvWriter& csv, uint64_t size) {
  return size == 0 ? csv.raw("") : csv.cell(size);
}

class ProcessWriter {
 public:
  ProcessWriter(const ProcessTrace& trace, CsvFileSet& files, const CsvOptions& options)
      : trace_(trace),
        catalog_(trace.catalog),
        files_(files),
        rocpd_(options.rocpd_layout),
        agents_(trace),
        code_(trace),
        guid_(trace.guid()) {
    for (const Agents::Agent& agent : agents_.all())
      labels_.push_back(agent.label(options.agent_index));
  }

  void write() {
    for (const Agents::Agent& agent : agents_.all()) write_agent(agent);
    for (const ThreadId thread : trace_.threads) write_thread(catalog_[thread]);
    write_all(trace_.spans);
    write_all(trace_.kernels);
    write_all(trace_.copies);
    write_all(trace_.allocations);
    for (const PcSample& sample : trace_.pc_samples) write(sample);
  }

 private:
  template <class Row>
  void write_all(std::span<const Row> rows) {
    SpillVector<const Row*> order;
    for (const Row& row : rows) order.push_back(&row);
    if (rocpd_) {
      std::sort(order.begin(), order.end(), [](const Row* a, const Row* b) {
        return std::tie(a->start, b->end, a) < std::tie(b->start, a->end, b);
      });
    }
    for (const Row* row : order) {
      write(*row);
      progress_.tick_of(trace_.event_count() - trace_.counter_values.size());
    }
  }

  CsvWriter& start_row(std::string_view file, std::string_view columns) {
    CsvWriter& csv = files_.open(file, [&] {
      if (!rocpd_) return std::string(columns);
      std::string header = "Guid " + std::string(columns);
      header = replace_all(replace_all(header, "GPR_", "gpr_"), "LDS_", "Lds_");
      return replace_all(header, "End_Timestamp Lds", "End_Timestamp Duration Lds");
    });
    return rocpd_ ? csv.cell(guid_) : csv;
  }

  const std::string& label(const Agents::Agent& agent) const {
    return labels_[&agent - agents_.all().data()];
  }

  void write_agent(const Agents::Agent& agent) {
    std::string columns = "Node_Id Logical_Node_Id Agent_Type";
    std::vector<uint64_t> cells;
    const std::vector<uint64_t> topology = agents_.topology(agent);
    for (size_t i = 0; i < topology.size(); ++i) {
      if (rocpd_ && topology_columns()[i] == "Capability") {
        for (const BitField& field : capability_fields()) {
          columns += fmt::format(" Cap_{}", field.name);
          cells.push_back(field.get(topology[i]));
        }
      } else {
        columns += fmt::format(" {}", topology_columns()[i]);
        cells.push_back(topology[i]);
      }
    }
    CsvWriter& csv = start_row("agent_info", columns + " Name Vendor_Name Product_Name Model_Name");
    csv.cell(agent.node).cell(agent.logical_node).cell(agent.type);
    for (const uint64_t cell : cells) csv.cell(cell);
    csv.row(agent.short_name, agent.vendor_name, agent.product_name, agent.model_name);
  }

  // rocprofv3 has no such file, so it is written only for the threads whose names change a result.
  void write_thread(const Thread& thread) {
    if (!catalog_[thread.name].starts_with("pt_autograd")) return;
    start_row("thread_info", "Process_Id Thread_Id Thread_Name")
        .row(trace_.process().pid, thread.tid, catalog_[thread.name]);
  }

  void write(const Span& span) {
    const bool is_backward = (span.flags & Span::kBackward) != 0;
    const std::string_view file = rocpd_ ? "regions" : names_of(group_of(span.domain)).file;
    start_row(std::string(file) + "_trace",
              "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp")
        .row(is_backward ? kBackwardCategory : category_of(catalog_, span), catalog_[span.name],
             trace_.process().pid, catalog_[span.thread].tid, span.correlation, span.start,
             span.end);
  }

  void add_resources(CsvWriter& csv, const Kernel& kernel) const {
    const Symbol& symbol = catalog_[kernel.symbol];
    csv.cell(kernel.shared_bytes).cell(kernel.private_bytes).cell(symbol.vector_registers);
    csv.cell(symbol.accumulation_registers).cell(symbol.scalar_registers);
  }

  void write(const Kernel& kernel) {
    CsvWriter& csv = start_row(
        "kernel_trace",
        "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name "
        "Correlation_Id Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count "
        "Accum_VGPR_Count SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z "
        "Grid_Size_X Grid_Size_Y Grid_Size_Z");
    csv.cell("KERNEL_DISPATCH").cell(label(agents_.of(kernel.device))).cell(kernel.queue);
    csv.cell(catalog_[kernel.stream].number).cell(catalog_[kernel.thread].tid);
    csv.cell(kernel.dispatch).cell(code_.of(kernel.symbol)).cell(catalog_[kernel.name]);
    csv.cell(kernel.correlation).cell(kernel.start).cell(kernel.end);
    if (rocpd_) csv.cell(kernel.end - kernel.start);
    add_resources(csv, kernel);
    const Extent& workgroup = kernel.workgroup;
    for (const uint32_t size : {workgroup.x, workgroup.y, workgroup.z}) add_size(csv, size);
    for (const uint64_t size : {kernel.grid_x, kernel.grid_y, kernel.grid_z}) add_size(csv, size);
    csv.end_row();
    if (trace_.counter_values.empty()) return;
    trace_.for_each_total(
        kernel, [&](CounterId counter, double total) { write_counter(kernel, counter, total); });
  }

  void write_counter(const Kernel& kernel, CounterId counter, double total) {
    CsvWriter& csv = start_row(
        "counter_collection" + std::string(rocpd_ ? "_trace" : ""),
        "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size Kernel_Id "
        "Kernel_Name Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count "
        "SGPR_Count Counter_Name Counter_Value Start_Timestamp End_Timestamp");
    csv.cell(kernel.correlation).cell(kernel.dispatch).cell(label(agents_.of(kernel.device)));
    csv.cell(kernel.queue).cell(trace_.process().pid).cell(catalog_[kernel.thread].tid);
    add_size(csv, kernel.grid_x * kernel.grid_y * kernel.grid_z).cell(code_.of(kernel.symbol));
    csv.cell(catalog_[kernel.name]);
    add_size(csv, uint64_t{kernel.workgroup.x} * kernel.workgroup.y * kernel.workgroup.z);
    add_resources(csv, kernel);
    csv.cell(catalog_[catalog_[counter].name]);
    csv.raw(rocpd_ ? format_real(total) : format_counter(total)).row(kernel.start, kernel.end);
  }

  void write(const Copy& copy) {
    start_row("memory_copy_trace",
              "Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id Correlation_Id "
              "Start_Timestamp End_Timestamp")
        .row("MEMORY_COPY", name_of(copy.kind), catalog_[copy.stream].number,
             label(agents_.source_of(copy)), label(agents_.destination_of(copy)), copy.correlation,
             copy.start, copy.end);
  }

  void write(const Allocation& row) {
    const std::string agent = is_set(row.device) ? label(agents_.of(row.device)) : "";
    if (row.memory == MemoryKind::kScratch) {
      start_row("scratch_memory_trace",
                "Kind Operation Agent_Id Queue_Id Thread_Id Alloc_Flags Start_Timestamp "
                "End_Timestamp Allocation_Size")
          .row("SCRATCH_MEMORY", operation_of(row), agent, row.queue, catalog_[row.thread].tid,
               row.vendor_flags, row.start, row.end, row.bytes);
    } else {
      start_row("memory_allocation_trace",
                "Kind Operation Agent_Id Allocation_Size Address Correlation_Id Start_Timestamp "
                "End_Timestamp")
          .row("MEMORY_ALLOCATION", operation_of(row), agent, row.bytes,
               fmt::format("0x{:016x}", row.address), row.correlation, row.start, row.end);
    }
  }

  // The format has no count, so samples that came added up are repeated.
  void write(const PcSample& sample) {
    const bool stochastic = sample.method == PcSample::Method::kStochastic;
    std::string columns =
        "Sample_Timestamp Exec_Mask Dispatch_Id Instruction Instruction_Comment Correlation_Id";
    if (stochastic) columns += " Wave_Issued_Instruction Instruction_Type Stall_Reason Wave_Count";
    const Instruction& instruction = catalog_[sample.instruction];
    for (uint64_t i = 0; i < std::max<uint64_t>(sample.count, 1); ++i) {
      CsvWriter& csv =
          start_row(stochastic ? "pc_sampling_stochastic" : "pc_sampling_host_trap", columns);
      csv.cell(sample.time).cell(sample.exec_mask).cell(sample.dispatch);
      csv.cell(catalog_[instruction.text]).cell(catalog_[instruction.source]);
      csv.cell(sample.correlation);
      if (stochastic) {
        csv.cell(sample.flags & PcSample::kIssued).cell(catalog_[sample.instruction_type]);
        csv.cell(catalog_[sample.stall_reason]).cell(sample.wave_count);
      }
      csv.end_row();
    }
  }

  const ProcessTrace& trace_;
  const Catalog& catalog_;
  CsvFileSet& files_;
  bool rocpd_;
  Agents agents_;
  CodeNumbers code_;
  std::string guid_;
  std::vector<std::string> labels_;
  Progress progress_{"writing CSV"};
};

}  // namespace

std::vector<std::string> write_trace_csv(std::span<const ProcessTrace> traces,
                                         const std::string& prefix, const CsvOptions& options) {
  std::multimap<std::string, const ProcessTrace*> by_guid;
  for (const ProcessTrace& trace : traces) by_guid.emplace(trace.guid(), &trace);
  CsvFileSet files(prefix);
  for (const auto& [guid, trace] : by_guid) ProcessWriter(*trace, files, options).write();
  return files.commit();
}

}  // namespace waveprof::formats
