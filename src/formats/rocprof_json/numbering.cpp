#include "formats/rocprof_json/numbering.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocprof_json/graph_operators.h"

namespace waveprof::formats {
namespace {

// In the places that rocprofiler-sdk 1.0 gives them, for scripts that rely on those. Operations
// are listed where they are few; those of the APIs are numbered as they occur.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
constexpr std::string_view kKinds[] = {
    "NONE",
    "HSA_CORE_API",
    "HSA_AMD_EXT_API",
    "HSA_IMAGE_EXT_API",
    "HSA_FINALIZE_EXT_API",
    "HIP_RUNTIME_API",
    "HIP_COMPILER_API",
    "MARKER_CORE_API",
    "MARKER_CONTROL_API",
    "MARKER_NAME_API",
    "MEMORY_COPY MEMORY_COPY_NONE MEMORY_COPY_HOST_TO_HOST MEMORY_COPY_HOST_TO_DEVICE "
    "MEMORY_COPY_DEVICE_TO_HOST MEMORY_COPY_DEVICE_TO_DEVICE",
    "KERNEL_DISPATCH KERNEL_DISPATCH_NONE KERNEL_DISPATCH_ENQUEUE KERNEL_DISPATCH_COMPLETE",
    "SCRATCH_MEMORY SCRATCH_MEMORY_NONE SCRATCH_MEMORY_ALLOC SCRATCH_MEMORY_FREE "
    "SCRATCH_MEMORY_ASYNC_RECLAIM",
    "CORRELATION_ID_RETIREMENT",
    "RCCL_API",
    "OMPT",
    "MEMORY_ALLOCATION MEMORY_ALLOCATION_NONE MEMORY_ALLOCATION_ALLOCATE "
    "MEMORY_ALLOCATION_VMEM_ALLOCATE MEMORY_ALLOCATION_FREE MEMORY_ALLOCATION_VMEM_FREE",
    "RUNTIME_INITIALIZATION",
    "ROCDECODE_API",
    "ROCJPEG_API",
    "HIP_STREAM",
    "HIP_RUNTIME_API_EXT",
    "HIP_COMPILER_API_EXT",
    "ROCDECODE_API_EXT",
    "KFD_EVENT_PAGE_MIGRATE",
    "KFD_EVENT_PAGE_FAULT",
    "KFD_EVENT_QUEUE",
    "KFD_EVENT_UNMAP_FROM_GPU",
    "KFD_EVENT_DROPPED_EVENTS",
    "KFD_PAGE_MIGRATE",
    "KFD_PAGE_FAULT",
    "KFD_QUEUE",
    "MARKER_CORE_RANGE_API roctxMarkA roctxThreadRangeA roctxProcessRangeA roctxGetThreadId",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

void write_entry(JsonWriter& json, uint64_t key, std::string_view value) {
  json.begin_object();
  json.field("key", key);
  json.field("value", value);
  json.end_object();
}

}  // namespace

JsonNumbering::JsonNumbering(const ProcessTrace& trace) : trace_(trace), catalog_(trace.catalog) {
  for (const std::string_view line : kKinds) {
    const std::vector<std::string_view> words = split(line, " ");
    kind_numbers_[words[0]] = kinds_.size();
    kinds_.push_back({words[0]});
    for (size_t i = 1; i < words.size(); ++i) add_operation(words[0], words[i]);
  }
  for (const Span& span : trace.spans)
    add_operation(category_of(catalog_, span), operation_name(span));
  const auto add_regions = [&](const auto& rows) {
    for (const auto& row : rows) {
      if (is_set(row.range)) regions_[row.range] = catalog_[row.range].name;
    }
  };
  add_regions(trace.kernels);
  add_regions(trace.copies);
  add_regions(trace.allocations);
  for (const Copy& copy : trace.copies) add_operation("MEMORY_COPY", name_of(copy.kind));
  for (const PcSample& sample : trace.pc_samples) {
    const Instruction& instruction = catalog_[sample.instruction];
    if (!is_set(instruction.text) && !is_set(instruction.source)) continue;
    if (instruction_indexes_.emplace(sample.instruction, instructions_.size()).second) {
      instructions_.push_back(sample.instruction);
    }
  }
  number_ranges();
}

void JsonNumbering::number_ranges() {
  uint64_t highest = 0;
  for (const Span& span : trace_.spans) highest = std::max(highest, span.correlation);
  for (const Kernel& kernel : trace_.kernels) highest = std::max(highest, kernel.correlation);
  for (const Copy& copy : trace_.copies) highest = std::max(highest, copy.correlation);
  std::unordered_set<uint64_t> taken = {0};
  for (const Span& span : trace_.spans) {
    const bool keeps_its_own = !is_range(span.domain) || taken.insert(span.correlation).second;
    correlations_.push_back(keeps_its_own ? span.correlation : ++highest);
  }
}

void JsonNumbering::add_operation(std::string_view kind_name, std::string_view operation) {
  const auto [entry, is_new] = kind_numbers_.try_emplace(kind_name, kinds_.size());
  if (is_new) kinds_.push_back({kind_name});
  Kind& kind = kinds_[entry->second];
  if (kind.numbers.try_emplace(operation, kind.operations.size()).second) {
    kind.operations.push_back(operation);
  }
}

JsonNumbering::Operation JsonNumbering::find(std::string_view kind, std::string_view name) const {
  const uint32_t number = kind_numbers_.at(kind);
  return {number, kinds_[number].numbers.at(name)};
}

std::string_view JsonNumbering::operation_name(const Span& span) const {
  if (!is_range(span.domain)) return catalog_[span.name];
  if ((span.flags & Span::kMark) != 0) return "roctxMarkA";
  return (span.flags & Span::kDetached) != 0 ? "roctxProcessRangeA" : "roctxThreadRangeA";
}

JsonNumbering::Operation JsonNumbering::of(const Span& span) const {
  return find(category_of(catalog_, span), operation_name(span));
}

JsonNumbering::Operation JsonNumbering::of(const Kernel& /*kernel*/) const {
  return find("KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE");
}

JsonNumbering::Operation JsonNumbering::of(const Copy& copy) const {
  return find("MEMORY_COPY", name_of(copy.kind));
}

JsonNumbering::Operation JsonNumbering::of(const Allocation& allocation) const {
  return find(names_of(group_of(allocation)).domain, operation_of(allocation));
}

int64_t JsonNumbering::index_of_instruction(InstructionId instruction) const {
  const auto entry = instruction_indexes_.find(instruction);
  return entry == instruction_indexes_.end() ? -1 : entry->second;
}

void JsonNumbering::write_kinds(JsonWriter& json) const {
  json.objects(kinds_, [&](const Kind& kind) {
    json.field("kind", kind.name);
    json.key("operations").values(kind.operations);
  });
}

void JsonNumbering::write_strings(JsonWriter& json) const {
  json.begin_object();
  json.key("callback_records").raw("[]");
  write_kinds(json.key("buffer_records"));
  json.key("marker_api").begin_array();
  for (const Span& span : trace_.spans) {
    if (is_range(span.domain)) write_entry(json, correlation_of(span), catalog_[span.name]);
  }
  json.end_array();
  json.key("correlation_id").begin_object();
  json.key("external").begin_array();
  for (const auto& [scope, name] : regions_) write_entry(json, index_of(scope), catalog_[name]);
  json.end_array();
  json.end_object();
  json.key("counters").raw(R"({"dimension_ids":[]})");
  json.key("pc_sample_instructions").array(instructions_, [&](InstructionId id) {
    json.value(catalog_[catalog_[id].text]);
  });
  json.key("pc_sample_comments").array(instructions_, [&](InstructionId id) {
    json.value(catalog_[catalog_[id].source]);
  });
  write_graph_operators(json, trace_);
  json.key("att_filenames").raw("[]");
  json.key("code_object_snapshot_filenames").raw("[]");
  json.end_object();
}

}  // namespace waveprof::formats
