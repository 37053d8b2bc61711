#include "formats/otf2/writer.h"

#include <otf2/otf2.h>
#include <stdlib.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/leftovers.h"
#include "base/replacement.h"
#include "base/text.h"
#include "formats/counter_tracks.h"
#include "formats/io/progress.h"

namespace waveprof::formats {
namespace {

// The library clears a whole chunk of events and one of definitions for each track, however little
// is in them. So both are as small as it allows.
constexpr uint64_t kChunkBytes = OTF2_CHUNK_SIZE_MIN;
constexpr uint64_t kTicksPerSecond = 1'000'000'000;

OTF2_FlushType always_flush(void*, OTF2_FileType, OTF2_LocationRef, void*, bool) {
  return OTF2_FLUSH;
}

// The library prints its errors unless it has a handler; they are reported from their codes.
OTF2_ErrorCode keep_quiet(void*, const char*, uint64_t, const char*, OTF2_ErrorCode code,
                          const char*, va_list) {
  return code;
}

// Events are written as they come. Definitions are kept, since they must follow in their own order.
class Archive {
 public:
  Archive(const std::string& folder, const std::string& name, std::string shown_path)
      : shown_path_(std::move(shown_path)),
        archive_(
            OTF2_Archive_Open(folder.c_str(), name.c_str(), OTF2_FILEMODE_WRITE, kChunkBytes,
                              OTF2_UNDEFINED_UINT64, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE),
            OTF2_Archive_Close),
        progress_("writing " + shown_path_) {
    static constexpr OTF2_FlushCallbacks kFlushing{always_flush, nullptr};
    check(OTF2_Archive_SetFlushCallbacks(archive_.get(), &kFlushing, nullptr));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
    check(OTF2_Archive_SetCreator(archive_.get(), "waveprof"));
    check(OTF2_Archive_OpenEvtFiles(archive_.get()));
  }

  void add_process(const ProcessTrace& trace, Time shift, const TimelineOptions& options) {
    const auto host =
        hosts_.try_emplace(text(trace.catalog[trace.process().host]), hosts_.size() + 1);
    const uint32_t process = groups_.size();
    groups_.push_back({text(fmt::format("{} {}", trace.title(), trace.process().pid)),
                       host.first->second, OTF2_UNDEFINED_LOCATION_GROUP});
    std::map<DeviceId, uint32_t> devices;
    const auto group_of = [&](DeviceId device) {
      const auto [entry, is_new] = devices.try_emplace(device, groups_.size());
      if (is_new) {
        groups_.push_back(
            {text(device_title(trace, device, options.agent_index)), host.first->second, process});
      }
      return entry->second;
    };
    for (const Track& track : lay_out_tracks(trace, options)) {
      const bool is_gpu = track.kind == Track::Kind::kGpu;
      const Location location{
          text(track.name),
          is_gpu ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD,
          is_gpu ? group_of(track.device) : process};
      for (const Lane& lane : track.lanes) add_lane(trace, lane, location, shift);
    }
    for (const CounterTrack& track : counter_tracks(trace)) {
      add_metric(track, is_set(track.device) ? group_of(track.device) : process, shift);
    }
    if (locations_.empty() || locations_.back().group < process) {
      add_location({text("Thread"), OTF2_LOCATION_TYPE_CPU_THREAD, process},
                   [](OTF2_EvtWriter*) {});
    }
  }

  void finish() {
    check(OTF2_Archive_CloseEvtFiles(archive_.get()));
    check(OTF2_Archive_SetDefChunkSize(archive_.get(), definition_chunk_bytes()));
    check(OTF2_Archive_OpenDefFiles(archive_.get()));
    for (size_t i = 0; i < locations_.size(); ++i) {
      check(OTF2_Archive_CloseDefWriter(archive_.get(),
                                        OTF2_Archive_GetDefWriter(archive_.get(), i)));
    }
    check(OTF2_Archive_CloseDefFiles(archive_.get()));
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive_.get()));
    check(OTF2_Archive_Close(archive_.release()));
  }

 private:
  struct Group {
    OTF2_StringRef name;
    OTF2_SystemTreeNodeRef host;
    OTF2_LocationGroupRef creator;
  };
  struct Location {
    OTF2_StringRef name;
    OTF2_LocationType_enum type;
    OTF2_LocationGroupRef group;
    uint64_t event_count = 0;
  };
  using NamePair = std::pair<OTF2_StringRef, OTF2_StringRef>;

  void check(OTF2_ErrorCode code) const {
    if (code != OTF2_SUCCESS)
      fail("cannot write {}: {}", shown_path_, OTF2_Error_GetDescription(code));
  }

  OTF2_StringRef text(std::string_view content) { return index_of(texts_.intern(content)); }

  // A chunk must hold the longest text, in which a stray byte may have become three.
  uint64_t definition_chunk_bytes() const {
    constexpr uint64_t kHeaderBytes = 1024;
    uint64_t bytes = kChunkBytes;
    for (uint32_t i = 0; i < texts_.row_count(Table::kStrings); ++i) {
      bytes = std::max(bytes, 3 * texts_[StringId{i}].size() + kHeaderBytes);
    }
    return std::min(bytes, OTF2_CHUNK_SIZE_MAX);
  }

  Time stamp(Time time) {
    first_time_ = std::min(first_time_, time);
    last_time_ = std::max(last_time_, time);
    return time;
  }

  void add_location(Location location, const std::function<void(OTF2_EvtWriter*)>& write_events) {
    OTF2_EvtWriter* events = OTF2_Archive_GetEvtWriter(archive_.get(), locations_.size());
    write_events(events);
    check(OTF2_EvtWriter_GetNumberOfEvents(events, &location.event_count));
    check(OTF2_Archive_CloseEvtWriter(archive_.get(), events));
    locations_.push_back(location);
  }

  OTF2_RegionRef region_of(const ProcessTrace& trace, const Slice& slice) {
    const NamePair key{text(name_of(trace, slice)), text(category_of(trace, slice))};
    const auto [entry, is_new] = region_numbers_.try_emplace(key, regions_.size());
    if (is_new) regions_.push_back(key);
    return entry->second;
  }

  void add_lane(const ProcessTrace& trace, const Lane& lane, const Location& location, Time shift) {
    add_location(location, [&](OTF2_EvtWriter* events) {
      std::vector<OTF2_RegionRef> open;
      const auto enter = [&](const Slice& slice) {
        open.push_back(region_of(trace, slice));
        check(OTF2_EvtWriter_Enter(events, nullptr, stamp(slice.start + shift), open.back()));
        progress_.tick_of(trace.event_count());
      };
      walk_lane(lane, enter, [&](const Slice& slice) {
        check(OTF2_EvtWriter_Leave(events, nullptr, stamp(slice.end + shift), open.back()));
        open.pop_back();
      });
    });
  }

  void add_metric(const CounterTrack& track, OTF2_LocationGroupRef group, Time shift) {
    add_location({text(track.name), OTF2_LOCATION_TYPE_METRIC, group}, [&](OTF2_EvtWriter* events) {
      for (const auto& [time, value] : track.points) {
        const OTF2_Type type = OTF2_TYPE_DOUBLE;
        const OTF2_MetricValue stored{.floating_point = value};
        check(OTF2_EvtWriter_Metric(events, nullptr, stamp(time + shift), metrics_.size(), 1, &type,
                                    &stored));
      }
    });
    metrics_.emplace_back(text(track.name), text(track.unit));
  }

  void write_places(OTF2_GlobalDefWriter* out, OTF2_StringRef machine, OTF2_StringRef node) {
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, machine, machine,
                                                   OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    std::map<OTF2_SystemTreeNodeRef, OTF2_StringRef> by_number;
    for (const auto& [name, number] : hosts_) by_number[number] = name == 0 ? node : name;
    for (const auto& [number, name] : by_number) {
      check(OTF2_GlobalDefWriter_WriteSystemTreeNode(out, number, name, node, 0));
    }
    for (size_t i = 0; i < groups_.size(); ++i) {
      const Group& group = groups_[i];
      const bool is_process = group.creator == OTF2_UNDEFINED_LOCATION_GROUP;
      check(OTF2_GlobalDefWriter_WriteLocationGroup(
          out, i, group.name,
          is_process ? OTF2_LOCATION_GROUP_TYPE_PROCESS : OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
          group.host, group.creator));
    }
    for (size_t i = 0; i < locations_.size(); ++i) {
      const Location& at = locations_[i];
      check(OTF2_GlobalDefWriter_WriteLocation(out, i, at.name, at.type, at.event_count, at.group));
    }
  }

  void write_definitions(OTF2_GlobalDefWriter* out) {
    first_time_ = std::min(first_time_, last_time_);
    check(OTF2_GlobalDefWriter_WriteClockProperties(
        out, kTicksPerSecond, first_time_, last_time_ - first_time_, OTF2_UNDEFINED_TIMESTAMP));
    const OTF2_StringRef machine = text("machine");
    const OTF2_StringRef node = text("node");
    for (uint32_t i = 0; i < texts_.row_count(Table::kStrings); ++i) {
      check(OTF2_GlobalDefWriter_WriteString(out, i, valid_utf8(texts_[StringId{i}]).c_str()));
    }
    write_places(out, machine, node);
    for (size_t i = 0; i < regions_.size(); ++i) {
      const auto [name, category] = regions_[i];
      const auto [role, paradigm] = kind_of(texts_[StringId{category}]);
      check(OTF2_GlobalDefWriter_WriteRegion(out, i, name, name, category, role, paradigm,
                                             OTF2_REGION_FLAG_NONE, 0, 0, 0));
    }
    for (OTF2_MetricMemberRef i = 0; i < metrics_.size(); ++i) {
      check(OTF2_GlobalDefWriter_WriteMetricMember(
          out, i, metrics_[i].first, 0, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_NEXT,
          OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, metrics_[i].second));
      check(OTF2_GlobalDefWriter_WriteMetricClass(out, i, 1, &i, OTF2_METRIC_ASYNCHRONOUS,
                                                  OTF2_RECORDER_KIND_UNKNOWN));
    }
  }

  static std::pair<OTF2_RegionRole, OTF2_Paradigm> kind_of(std::string_view category) {
    if (category == "memory_copy") return {OTF2_REGION_ROLE_DATA_TRANSFER, OTF2_PARADIGM_HIP};
    if (category.find("memory") != category.npos)
      return {OTF2_REGION_ROLE_ALLOCATE, OTF2_PARADIGM_HIP};
    if (category == "marker_api") return {OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER};
    if (category == "off_cpu") return {OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_NONE};
    if (category.starts_with("cuda")) return {OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA};
    if (category.ends_with("_api")) return {OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_HIP};
    if (category == "mpi") return {OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_MPI};
    return {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_NONE};
  }

  std::string shown_path_;
  std::unique_ptr<OTF2_Archive, OTF2_ErrorCode (*)(OTF2_Archive*)> archive_;
  Progress progress_;
  Catalog texts_;
  std::map<OTF2_StringRef, OTF2_SystemTreeNodeRef> hosts_;
  std::vector<Group> groups_;
  std::vector<Location> locations_;
  std::vector<NamePair> regions_;  // name and category
  std::map<NamePair, OTF2_RegionRef> region_numbers_;
  std::vector<NamePair> metrics_;  // name and unit
  Time first_time_ = UINT64_MAX;
  Time last_time_ = 0;
};

void remove_earlier_archive(const std::string& stem) {
  for (const char* suffix : {"", ".def", ".otf2"}) check_replaceable(stem + suffix);
  if (!is_folder(stem)) return;
  for (const std::string& path : list_folder(stem)) {
    if (!path.ends_with(".evt") && !path.ends_with(".def")) {
      fail("cannot write {}.otf2: the folder {} holds other files", stem, stem);
    }
  }
  remove_tree(stem + ".otf2");
  remove_tree(stem);
}

}  // namespace

void write_otf2(std::span<const ProcessTrace> traces, const std::string& stem,
                const TimelineOptions& options) {
  OTF2_Error_RegisterCallback(keep_quiet, nullptr);
  make_folders(parent_folder(stem));
  std::string staging = join_path(parent_folder(stem), ".waveprof-XXXXXX");
  if (mkdtemp(staging.data()) == nullptr) fail_errno("write", stem + ".otf2");
  remove_if_interrupted(staging);
  try {
    Archive archive(staging, file_name(stem), stem + ".otf2");
    const std::vector<Time> shifts = clock_shifts(traces);
    for (size_t i = 0; i < traces.size(); ++i) archive.add_process(traces[i], shifts[i], options);
    archive.finish();
    for (const char* suffix : {"", ".otf2"}) {
      prepare_replacement(join_path(staging, file_name(stem) + suffix), stem + suffix);
    }
    remove_earlier_archive(stem);
    // Readers start from the .otf2 file, so it comes last.
    for (const char* suffix : {"", ".def", ".otf2"}) {
      move_file(join_path(staging, file_name(stem) + suffix), stem + suffix);
    }
  } catch (...) {
    remove_tree(staging);
    throw;
  }
  remove_tree(staging);
}

}  // namespace waveprof::formats
