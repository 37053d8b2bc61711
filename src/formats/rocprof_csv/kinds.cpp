#include "formats/rocprof_csv/reader.h"

namespace waveprof::formats {

std::span<const std::string_view> telling_columns() {
  static constexpr std::string_view kColumns[] = {
      "Start_Timestamp", "Kernel_Name",     "KernelName", "Agent_Type",
      "Exec_Mask",       "TotalDurationNs", "Thread_Name"};
  return kColumns;
}

CsvKind kind_of(const CsvFile& file) {
  const auto has_any = [&](std::initializer_list<std::string_view> names) {
    return file.find_any(names) != CsvFile::kAbsent;
  };
  if (has_any({"Counter_Name", "Counter_Value"})) {
    return file.has("Timestamp") ? CsvKind::kStreamedCounters : CsvKind::kCounters;
  }
  if (has_any({"Exec_Mask", "Sample_Timestamp"})) return CsvKind::kPcSamples;
  if (has_any({"Agent_Type", "Logical_Node_Id"})) return CsvKind::kAgents;
  if (has_any({"KernelName", "GPU_ID", "gpu-id"})) return CsvKind::kLegacy;
  if (file.has("TotalDurationNs") || file.has("PERCENT (INC)")) return CsvKind::kStatistics;
  if (!has_any({"Start_Timestamp", "End_Timestamp", "Correlation_Id"})) {
    if (file.has("Thread_Name") && file.has("Thread_Id")) return CsvKind::kThreads;
    return file.has("Kernel_Name") && file.has("Agent_Id") ? CsvKind::kPivoted : CsvKind::kUnknown;
  }
  if (has_any({"Kernel_Name", "Kernel_Id"})) return CsvKind::kKernels;
  if (has_any({"Direction", "Source_Agent_Id"})) return CsvKind::kCopies;
  if (file.has("Alloc_Flags")) return CsvKind::kScratch;
  if (file.has("Allocation_Size")) return CsvKind::kAllocations;
  return has_any({"Function", "Domain"}) ? CsvKind::kApiCalls : CsvKind::kUnknown;
}

}  // namespace waveprof::formats
