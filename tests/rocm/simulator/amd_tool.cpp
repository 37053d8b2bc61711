// Stands in for AMD's librocprofiler-sdk-tool.so on the SIMULATED SDK. Driven by the same
// variables, it writes counters as CSV and PC samples as JSON, with only the fields that matter.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "simulator.h"

namespace {

using simulated::setting;

struct Column {
  std::string name;
  Handle counter;
  int channel;  // -1 for the sum
};

struct Tool {
  std::mutex choosing;  // the SDK asks on every thread that launches
  Handle context = 0;
  Handle buffer = 0;
  Handle configuration = 0;
  std::vector<Column> columns;
  std::map<uint64_t, std::string> kernels;
  std::string rows;
  std::string samples;
};
auto& tool = *new Tool;

// Channels and accumulated counters exist only where the extra definitions have them.
Column column_named(const std::string& name) {
  const std::string plain = name.substr(0, name.find('['));
  const bool is_defined =
      std::strstr(setting("ROCPROF_EXTRA_COUNTERS_CONTENTS"), name.c_str()) != nullptr;
  if ((plain != name || name.ends_with("_ACCUM")) && !is_defined) std::abort();
  Column column{
      name, 0,
      plain == name ? -1 : static_cast<int>(std::strtol(&name[plain.size() + 1], nullptr, 10))};
  Functions api;
  api.bind(RTLD_DEFAULT);
  std::vector<CounterInfo> all;
  api.list_counters(simulated::kGpu, all);
  for (const CounterInfo& info : all) {
    if (plain == info.name) column.counter = info.id;
  }
  const std::string expression =
      (name.ends_with("_sum") ? "reduce(" : "accumulate(") + name.substr(0, name.rfind('_')) + ",";
  if (column.counter == 0) column.counter = simulated::define_counter(name, expression);
  return column;
}

void choose_counters(CountedDispatch, Handle* configuration, uint64_t*, void*) {
  const std::lock_guard lock(tool.choosing);
  if (tool.configuration == 0) {
    std::vector<Handle> counters;
    std::string names = setting("ROCPROF_COUNTERS") + std::strlen("pmc:");
    for (char* name = std::strtok(names.data(), " "); name != nullptr;
         name = std::strtok(nullptr, " ")) {
      const Handle counter = tool.columns.emplace_back(column_named(name)).counter;
      if (counters.empty() || counters.back() != counter) counters.push_back(counter);
    }
    rocprofiler_create_counter_config(simulated::kGpu, counters.data(), counters.size(),
                                      &tool.configuration);
  }
  *configuration = tool.configuration;
}

void on_values(CountedDispatch dispatch, CounterRecord* records, size_t count, uint64_t, void*) {
  const DispatchInfo& info = dispatch.dispatch_info;
  for (const Column& column : tool.columns) {
    double sum = 0;
    for (size_t index = 0; index < count; ++index) {
      const uint64_t id = records[index].id;
      const int channel = static_cast<int>((id & 0xff) * 16 + (id >> 8 & 0xff));
      if (id >> 48 == column.counter && (column.channel < 0 || column.channel == channel))
        sum += records[index].counter_value;
    }
    char row[512];
    std::snprintf(row, sizeof row,
                  "%lu,%lu,\"Agent 1\",1,%d,%d,%u,%lu,\"%s\",256,0,0,4,4,16,\"%s\",%f,%lu,%lu\n",
                  dispatch.correlation_id.internal, info.dispatch_id, getpid(), getpid(),
                  info.grid_size.x, info.kernel_id, tool.kernels[info.kernel_id].c_str(),
                  column.name.c_str(), sum, dispatch.start_timestamp, dispatch.end_timestamp);
    tool.rows += row;
  }
}

void on_samples(Handle, Handle, RecordHeader** headers, size_t count, void*, uint64_t) {
  for (size_t index = 0; index < count; ++index) {
    const ProgramCounter pc = headers[index]->kind == kHostTrapSample
                                  ? static_cast<HostTrapSample*>(headers[index]->payload)->pc
                                  : static_cast<StochasticSample*>(headers[index]->payload)->pc;
    tool.samples += (tool.samples.empty() ? "" : ",") +
                    std::string(R"({"record":{"pc":{"code_object_id":1,"code_object_offset":)") +
                    std::to_string(pc.code_object_offset) +
                    R"(},"timestamp":1,"dispatch_id":1},"inst_index":0})";
  }
}

int initialize(void (*)(ClientId), void*) {
  rocprofiler_create_context(&tool.context);
  const auto on_code = [](CallbackRecord record, uint64_t*, void*) {
    const auto* symbol = static_cast<KernelSymbol*>(record.payload);
    if (record.operation == kRegisterKernel) tool.kernels[symbol->kernel_id] = symbol->kernel_name;
  };
  rocprofiler_configure_callback_tracing_service(tool.context, Kind::kCodeObject, nullptr, 0,
                                                 on_code, nullptr);
  if (*setting("ROCPROF_COUNTER_COLLECTION") == '1') {
    rocprofiler_configure_callback_dispatch_counting_service(tool.context, choose_counters, nullptr,
                                                             on_values, nullptr);
  }
  if (const std::string method = setting("ROCPROF_PC_SAMPLING_METHOD"); !method.empty()) {
    const bool by_time = std::strcmp(setting("ROCPROF_PC_SAMPLING_UNIT"), "time") == 0;
    rocprofiler_create_buffer(tool.context, 4096, 2048, kLosslessPolicy, on_samples, nullptr,
                              &tool.buffer);
    const Status status = rocprofiler_configure_pc_sampling_service(
        tool.context, simulated::kGpu,
        method == "host_trap" ? SamplingMethod::kHostTrap : SamplingMethod::kStochastic,
        by_time ? SamplingUnit::kTime : SamplingUnit::kCycles,
        std::strtoull(setting("ROCPROF_PC_SAMPLING_INTERVAL"), nullptr, 10), tool.buffer, 0);
    if (status != Status::kSuccess) _exit(1);
  }
  rocprofiler_start_context(tool.context);
  return 0;
}

void write_output(const char* name, const std::string& text) {
  const std::string path = std::string(setting("ROCPROF_OUTPUT_PATH")) + "/" +
                           setting("ROCPROF_OUTPUT_FILE_NAME", std::to_string(getpid()).c_str()) +
                           name;
  for (size_t slash = 1; (slash = path.find('/', slash + 1)) != std::string::npos;)
    mkdir(path.substr(0, slash).c_str(), 0755);
  std::FILE* file = std::fopen(path.c_str(), "w");
  std::fputs(text.c_str(), file);
  std::fclose(file);
}

void finish(void*) {
  rocprofiler_stop_context(tool.context);
  simulated::synchronize();
  if (!tool.rows.empty()) {
    write_output("_counter_collection.csv",
                 "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,"
                 "Kernel_Id,Kernel_Name,"
                 "Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_"
                 "Count,Counter_Name,"
                 "Counter_Value,Start_Timestamp,End_Timestamp\n" +
                     tool.rows);
    tool.rows.clear();
  }
  if (tool.buffer == 0) return;
  rocprofiler_flush_buffer(tool.buffer);
  write_output("_results.json",
               R"({"rocprofiler-sdk-tool":[{"metadata":{"pid":1},)"
               R"("strings":{"pc_sample_instructions":["s_nop 0"],"pc_sample_comments":[""]},)"
               R"("buffer_records":{"pc_sample_host_trap":[)" +
                   tool.samples + "]}}]}");
}

}  // namespace

extern "C" ToolFunctions* rocprofiler_configure(uint32_t, const char*, uint32_t, ClientId*) {
  static ToolFunctions functions{sizeof functions, initialize, finish};
  return &functions;
}

extern "C" AttachFunctions* rocprofiler_configure_attach(uint32_t, const char*, uint32_t,
                                                         ClientId*) {
  static AttachFunctions functions{
      sizeof functions, [](void (*)(ClientId), Handle*, uint64_t, void*) { return 0; }, finish};
  return &functions;
}
