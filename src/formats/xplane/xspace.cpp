#include "formats/xplane/xspace.h"

#include <algorithm>

#include "formats/xplane/fields.h"

namespace waveprof::formats {
namespace {

XStatKey key_named(std::string_view name) {
  using enum XStatKey;
  static const std::unordered_map<std::string_view, XStatKey> keys = {
      {"correlation_id", kCorrelation},
      {"kernel_details", kKernelDetails},
      {"memcpy_details", kCopyDetails},
      {"memset_details", kMemsetDetails},
      {"Memset_details", kMemsetDetails},
      {"memalloc_details", kAllocationDetails},
      {"MemFree_details", kAllocationDetails},
      {"MemoryResidency_details", kAllocationDetails},
      {"cuda_graph_id", kGraph},
      {"cuda_graph_node_id", kGraphNode},
      {"scope_range_id", kCallId},
      {"hlo_op", kHloOp},
      {"hlo_module", kHloModule},
      {"program_id", kProgram},
      {"name", kNameScope},
      {"tf_op", kTensorFlowOp},
      {"level 0", kTensorFlowOp},
      {"shape", kShapes},
      {"step_num", kStep},
      {"_p", kRuntimeLink},
      {"_c", kRuntimeLink},
      {"_src", kRuntimeLink},
      {"allocator_name", kAllocator},
      {"bytes_allocated", kBytesAllocated},
      {"allocation_bytes", kBlockBytes},
      {"addr", kAddress},
      {"Hlo Proto", kHloProto},
      {"process_id", kProcess},
      {"profile_start_time", kStartTime},
      {"device_vendor", kVendor},
      {"gpu_device_name", kDeviceName},
      {"clock_rate", kClockKilohertz},
      {"core_count", kComputeUnits},
      {"memory_size", kMemoryBytes},
      {"compute_cap_major", kMajor},
      {"compute_cap_minor", kMinor}};
  const auto found = keys.find(name);
  return found == keys.end() ? kOther : found->second;
}

// The numbers of xplane.proto's fields, by message.
enum SpaceField { kPlanes = 1, kErrors, kWarnings, kHostNames };
enum PlaneField { kPlaneName = 2, kLines, kEventKinds, kStatNames, kPlaneStats };
enum LineField { kLineId = 1, kLineName, kLineOrigin, kEvents };
enum EventField { kEventName = 1, kOffset, kDuration, kEventStats };
enum StatField { kStatName = 1, kUnsigned = 3, kSigned, kText, kBytes, kReference };
enum MetadataField { kName = 2, kKindStats = 5 };
enum MapField { kKey = 1, kValue };

XLine read_line(std::string_view bytes) {
  XLine line{.bytes = bytes};
  for_each_field(bytes, [&](const ProtoField& field) {
    if (field.tag == kLineId) line.id = field.number;
    if (field.tag == kLineName) line.name = field.bytes;
    if (field.tag == kLineOrigin) line.origin_ns = static_cast<int64_t>(field.number);
    if (field.tag == kEvents) ++line.event_count;
  });
  return line;
}

uint64_t nanoseconds_of(uint64_t picoseconds) {
  return static_cast<int64_t>(picoseconds + 500) / 1000;
}

}  // namespace

// Text that repeats is stored once, as the name of a stat, and referred to.
[[gnu::always_inline]] inline void XPlane::read_stat(std::string_view bytes, XStats& into) {
  using protozero::pbf_wire_type;
  using protozero::tag_and_type;
  XStatKey key = XStatKey::kOther;
  XStats::Value value{};
  for (protozero::pbf_reader stat(bytes.data(), bytes.size()); stat.next();) {
    switch (stat.tag_and_type()) {
      case tag_and_type(kStatName, pbf_wire_type::varint):
        key = stat_names_[stat.get_uint64()].key;
        if (key == XStatKey::kOther) return;
        break;
      case tag_and_type(kUnsigned, pbf_wire_type::varint):
      case tag_and_type(kSigned, pbf_wire_type::varint):
        value.number = stat.get_uint64();
        break;
      case tag_and_type(kText, pbf_wire_type::length_delimited):
      case tag_and_type(kBytes, pbf_wire_type::length_delimited):
        value.text = text_of(stat.get_view());
        break;
      case tag_and_type(kReference, pbf_wire_type::varint):
        value.text = stat_names_[stat.get_uint64()].text;
        break;
      default:
        stat.skip();
    }
  }
  into.present_ |= 1U << index_of(key);
  into.values_[index_of(key)] = value;
}

XPlane::XPlane(std::string_view bytes) {
  std::vector<std::string_view> own_stats;
  for_each_field(bytes, [&](const ProtoField& field) {
    if (field.tag == kPlaneName) name = field.bytes;
    if (field.tag == kLines) lines.push_back(read_line(field.bytes));
    if (field.tag == kPlaneStats) own_stats.push_back(field.bytes);
    if (field.tag != kEventKinds && field.tag != kStatNames) return;
    const uint64_t id = field_of(field.bytes, kKey).number;
    const std::string_view metadata = field_of(field.bytes, kValue).bytes;
    const std::string_view text = field_of(metadata, kName).bytes;
    if (field.tag == kStatNames) {
      stat_names_[id] = {key_named(text), text};
      known_stats_ |= 1U << index_of(stat_names_[id].key);
    } else {
      event_names_[id] = text;
      kinds_.push_back(metadata);
    }
  });
  for (const std::string_view stat : own_stats) read_stat(stat, stats);
}

bool XPlane::take_event(XLine& line, XEvent& event) {
  protozero::pbf_reader rest(line.bytes.data(), line.bytes.size());
  if (!rest.next(kEvents, protozero::pbf_wire_type::length_delimited)) return false;
  const std::string_view bytes = text_of(rest.get_view());
  line.bytes.remove_prefix(line.bytes.size() - rest.length());
  uint64_t offset_ps = 0;
  uint64_t duration_ps = 0;
  event.name_id = 0;
  event.stats.present_ = 0;
  for_each_field(bytes, [&](const ProtoField& field) {
    if (field.tag == kEventName) event.name_id = field.number;
    if (field.tag == kOffset) offset_ps = field.number;
    if (field.tag == kDuration) duration_ps = field.number;
    if (field.tag == kEventStats) read_stat(field.bytes, event.stats);
  });
  event.name = event_names_[event.name_id];
  const auto start = static_cast<int64_t>(line.origin_ns + nanoseconds_of(offset_ps));
  event.start = std::max<int64_t>(start, 0);
  event.end = std::max<int64_t>(static_cast<int64_t>(start + nanoseconds_of(duration_ps)), 0);
  return true;
}

void XPlane::for_each_kind(const std::function<void(std::string_view, const XStats&)>& visit) {
  for (const std::string_view kind : kinds_) {
    XStats of_kind;
    for_each_field(kind, [&](const ProtoField& field) {
      if (field.tag == kKindStats) read_stat(field.bytes, of_kind);
    });
    visit(field_of(kind, kName).bytes, of_kind);
  }
}

XSpace::XSpace(std::string_view bytes) {
  try {
    for_each_field(bytes, [&](const ProtoField& field) {
      if (field.tag == kPlanes) planes.push_back(field.bytes);
      if (field.tag == kErrors || field.tag == kWarnings) problems.push_back(field.bytes);
      if (field.tag == kHostNames) host = field.bytes;
      if (!field.bytes.empty()) whole_bytes = field.bytes.end() - bytes.begin();
    });
    whole_bytes = bytes.size();
  } catch (const protozero::end_of_buffer_exception&) {  // NOLINT(bugprone-empty-catch)
    // `whole_bytes` says so.
  }
}

// The first plane is mostly longer than the head, so its length is passed over.
bool begins_xspace(std::string_view head) {
  if (!head.starts_with('\n')) return false;
  try {
    const char* next = head.begin() + 1;
    protozero::skip_varint(&next, head.end());
    protozero::pbf_reader plane(next, head.end() - next);
    if (!plane.next(kPlaneName, protozero::pbf_wire_type::length_delimited)) return false;
    const std::string name = plane.get_string();
    return name.starts_with("/host:") || name.starts_with("/device:") ||
           name.starts_with("/custom:") || name.starts_with("#Chip") || name == "Task Environment";
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace waveprof::formats
