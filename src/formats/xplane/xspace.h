// The protocol buffer of XLA's profiler (xplane.proto in OpenXLA's TSL), read in place.
//
// A space has a plane for each device, a plane has a line for each stream or thread, and a line has
// events. An event's name and the keys of its stats are numbers that its plane defines, after its
// lines. Malformed bytes throw a protozero::exception.
#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "formats/importer.h"

namespace waveprof::formats {

// The stats that are read.
enum class XStatKey : uint8_t {
  kOther,
  kCorrelation,
  kKernelDetails,
  kCopyDetails,
  kMemsetDetails,
  kAllocationDetails,
  kGraph,
  kGraphNode,
  kCallId,  // the same for the kernels of one call of an operator
  kHloOp,
  kHloModule,
  kProgram,
  kNameScope,
  kTensorFlowOp,
  kShapes,
  kStep,
  kRuntimeLink,  // only XLA's own code writes these
  kAllocator,
  kBytesAllocated,
  kBlockBytes,
  kAddress,
  kHloProto,
  kProcess,
  kStartTime,
  kVendor,
  kDeviceName,
  kClockKilohertz,
  kComputeUnits,
  kMemoryBytes,
  kMajor,
  kMinor,
  kCount,
};

class XStats {
 public:
  bool has(XStatKey key) const { return (present_ >> index_of(key) & 1) != 0; }
  // These give 0 or "" for one that is missing, or of the other type.
  uint64_t number(XStatKey key) const { return has(key) ? values_[index_of(key)].number : 0; }
  std::string_view text(XStatKey key) const { return has(key) ? values_[index_of(key)].text : ""; }

 private:
  friend class XPlane;

  struct Value {
    uint64_t number;
    std::string_view text;
  };

  uint32_t present_ = 0;
  std::array<Value, index_of(XStatKey::kCount)> values_{};
};

struct XEvent {
  uint64_t name_id = 0;
  std::string_view name;
  Time start = 0;
  Time end = 0;
  XStats stats;
};

struct XLine {
  uint64_t id = 0;
  std::string_view name;
  int64_t origin_ns = 0;
  uint64_t event_count = 0;
  std::string_view bytes;
};

class XPlane {
 public:
  explicit XPlane(std::string_view bytes);

  // Reads the next event of a line into `event`, and takes it off `line.bytes`. False at the end.
  bool take_event(XLine& line, XEvent& event);
  bool has_stat(XStatKey key) const { return (known_stats_ >> index_of(key) & 1) != 0; }
  // Each kind of event, with the stats that all its events have.
  void for_each_kind(const std::function<void(std::string_view name, const XStats&)>& visit);

  std::string_view name;
  std::vector<XLine> lines;
  XStats stats;

 private:
  struct StatName {
    XStatKey key;
    std::string_view text;
  };

  void read_stat(std::string_view bytes, XStats& into);

  uint32_t known_stats_ = 0;
  std::vector<std::string_view> kinds_;
  NumberMap<std::string_view> event_names_;
  NumberMap<StatName> stat_names_;
};

struct XSpace {
  explicit XSpace(std::string_view bytes);

  std::vector<std::string_view> planes;
  std::vector<std::string_view> problems;  // the profiler's errors and warnings
  std::string_view host;
  size_t whole_bytes = 0;  // less than all if the file is cut short
};

// Whether the bytes begin as a space does: with a plane that has one of XLA's names.
bool begins_xspace(std::string_view head);

}  // namespace waveprof::formats
