// The words and bit fields that rocprofv3's CSV, JSON and rocpd files share.
#pragma once

#include <span>
#include <string_view>

#include "formats/model_names.h"

namespace waveprof::formats {

// rocprofv3's files and statistics come in these groups, in this order. CUDA's runtime and driver
// take the places of HIP and HSA, so that scripts find them.
enum class Group {
  kHsa,
  kHip,
  kMarker,
  kKernel,
  kCopy,
  kScratch,
  kRccl,
  kAllocation,
  kRocDecode,
  kRocJpeg,
  kOtherApi,
  kCalls,
};
inline constexpr size_t kGroupCount = static_cast<size_t>(Group::kCalls) + 1;

struct GroupNames {
  std::string_view domain;   // "HIP_API"
  std::string_view file;     // "hip_api", before _trace.csv and _stats.csv
  std::string_view records;  // its array in JSON
};

const GroupNames& names_of(Group group);
Group group_of(Domain domain);
inline Group group_of(const Allocation& row) {
  return row.memory == MemoryKind::kScratch ? Group::kScratch : Group::kAllocation;
}

std::string_view category_of(Domain domain);  // "HIP_RUNTIME_API_EXT"
// As the input spelled it, if it did.
inline std::string_view category_of(const Catalog& catalog, const Span& span) {
  return is_set(span.category) ? catalog[span.category] : category_of(span.domain);
}
// CSV has no column for Span::kBackward, so such operators get this category.
inline constexpr std::string_view kBackwardCategory = "BACKWARD_OPERATOR_CALL";
Domain domain_of(std::string_view category);  // in the words of any version, or of rocprof-sys
CopyKind copy_kind_of(std::string_view direction);

std::string_view operation_of(const Allocation& row);  // "MEMORY_ALLOCATION_VMEM_FREE"
void set_operation(Allocation& row, std::string_view operation);
std::string_view rocpd_type_of(const Allocation& row);   // "FREE"
std::string_view rocpd_level_of(const Allocation& row);  // "VIRTUAL"

struct BitField {
  std::string_view name;
  uint32_t first_bit;
  uint32_t width;

  uint64_t get(uint64_t word) const { return (word >> first_bit) & mask(); }
  uint64_t put(uint64_t value) const { return (value & mask()) << first_bit; }
  uint64_t mask() const { return (uint64_t{1} << width) - 1; }
};

std::span<const BitField> hardware_id_fields();
std::span<const BitField> arbiter_fields();
std::span<const BitField> capability_fields();
// `value` in the place of the named field; 0 if there is no such field.
uint64_t put_field(std::span<const BitField> fields, std::string_view name, uint64_t value);

// "void ns::scale<float>(float*) [clone .kd]" gives "scale".
std::string truncated_name(std::string_view kernel_name);

}  // namespace waveprof::formats
