#include "analysis/digest/event_kinds.h"

#include <algorithm>
#include <tuple>

#include "analysis/digest/event_facts.h"
#include "analysis/operators/collectives.h"
#include "analysis/operators/wording.h"
#include "analysis/replay/replay.h"
#include "analysis/steps/call_log.h"
#include "analysis/steps/markers.h"
#include "analysis/user_code.h"
#include "model/by_id.h"

namespace waveprof::analysis {
namespace {

using model::at_id;
using model::index_of;
using model::is_set;

constexpr size_t kMostFactLists = 100'000;
constexpr int kMostFramesSearched = 500;

// The first word of a key, where several sorts of key share an index.
enum KeySort : uint64_t { kOfKernel, kOfCopy, kOfOperator, kOfFrames, kOfRow };

uint64_t both(auto high, auto low) {
  return uint64_t{index_of(high)} << 32 | index_of(low);
}

EventCategory category_of(model::Domain domain) {
  if (model::is_range(domain)) return EventCategory::kRange;
  return model::is_call(domain) ? EventCategory::kCall : EventCategory::kApi;
}

auto shape_of(const model::Kernel& kernel) {
  return std::tie(kernel.symbol, kernel.workgroup.x, kernel.workgroup.y, kernel.workgroup.z,
                  kernel.shared_bytes, kernel.private_bytes, kernel.grid_x, kernel.grid_y,
                  kernel.grid_z);
}

bool has_gpu(const model::Catalog& catalog) {
  return std::ranges::count(catalog.all<model::Device>(), model::DeviceKind::kGpu,
                            &model::Device::kind) > 0;
}

// The row of a table that stands for spans of several names, or "".
std::string shared_row_of(model::Domain domain, std::string_view name) {
  if (is_gpu_api(domain) && kind_of_call(name) == CallKind::kLaunch) {
    return std::string(kHostsLaunches);
  }
  const auto marker = model::is_range(domain) ? parse_marker_name(name) : std::nullopt;
  return marker ? marker->common_name() : "";
}

// The innermost of Python's or the like, or else the innermost outside the system's libraries.
model::FrameId telling_frame(const model::Catalog& catalog, model::StackId stack) {
  model::FrameId own{};
  for (int depth = 0; is_set(stack) && depth < kMostFramesSearched; ++depth) {
    const model::FrameId frame = catalog[stack].frame;
    if (is_managed(catalog[frame])) return frame;
    if (!is_set(own) && !is_system_code(catalog, catalog[frame])) own = frame;
    stack = catalog[stack].parent;
  }
  return own;
}

}  // namespace

size_t EventKinds::HashOfKey::operator()(const Key& key) const {
  constexpr uint64_t kOddMixer = 0xff51afd7ed558ccd;
  uint64_t hash = 0;
  for (const uint64_t word : key.words) hash = (hash + word) * kOddMixer;
  return hash;
}

// std::array would call memcmp.
inline bool EventKinds::Key::operator==(const Key& other) const {
  uint64_t differences = 0;
  for (size_t i = 0; i < words.size(); ++i) differences |= words[i] ^ other.words[i];
  return differences == 0;
}

uint32_t EventKinds::number(const EventKind& kind) {
  const auto [number, is_new] =
      kinds_.number({both(kind.category, kind.name), both(kind.shape, kind.origin),
                     both(kind.stack, kind.samples)});
  if (is_new) result_.kinds.push_back(kind);
  return number;
}

uint32_t EventKinds::place_in(std::vector<EventFacts>& list, Index& index, const Key& key,
                              const auto& describe) {
  const auto [number, is_new] = index.number(key);
  if (number >= kMostFactLists) {
    result_.lacks_facts = true;
    return 0;
  }
  if (is_new) list.push_back(describe());
  return list[number + 1].empty() ? 0 : number + 1;
}

uint32_t EventKinds::origin_of(LabelId id) {
  uint32_t& known = at_id(origin_of_label_, id);
  if (known != 0) return known - 1;
  const Label& label = labels_[id];
  const model::Operation& operation = catalog_[label.operation];
  const model::StringId collective = label.work_class == WorkClass::kCommunication
                                         ? catalog_.intern(name_of_collective(label, catalog_))
                                         : model::StringId{};
  const model::StringId on_critical_path = catalog_.intern(name_of_work(label, catalog_));
  const Key key{kOfOperator, both(operation.name, operation.details),
                both(operation.site, collective), 1 + index_of(label.work_class),
                index_of(on_critical_path)};
  known = 1 + place_in(result_.origins, origins_, key, [&] {
            EventFacts facts =
                describe_operator(label.operator_name, label.work->arguments, *label.site);
            facts.push_back({.subject = std::string(name_of(label.work_class))});
            facts.push_back({.subject = std::string(catalog_[collective])});
            facts.push_back({.subject = std::string(catalog_[on_critical_path])});
            return facts;
          });
  return known - 1;
}

uint32_t EventKinds::origin_of(model::StackId stack) {
  if (!is_set(stack)) return 0;
  uint32_t& known = at_id(origin_of_stack_, stack);
  if (known != 0) return known - 1;
  const model::FrameId innermost = catalog_[stack].frame;
  const model::FrameId caller = telling_frame(catalog_, stack);
  known = 1 + place_in(result_.origins, origins_, {kOfFrames, both(innermost, caller)},
                       [&] { return describe_frames(catalog_, innermost, caller); });
  return known - 1;
}

uint32_t EventKinds::of(const model::Kernel& kernel) {
  const LabelId label = labels_.of(kernel);
  LastKernel& last = at_id(last_of_label_, label);
  if (last.kind != 0 && shape_of(last.row) == shape_of(kernel)) return last.kind - 1;
  const Key key{kOfKernel,
                both(kernel.symbol, kernel.workgroup.x),
                both(kernel.workgroup.y, kernel.workgroup.z),
                both(kernel.shared_bytes, kernel.private_bytes),
                kernel.grid_x,
                kernel.grid_y,
                kernel.grid_z};
  const uint32_t shape =
      place_in(result_.shapes, shapes_, key, [&] { return describe_shape(catalog_, kernel); });
  last = {kernel, number({EventCategory::kKernel, kernel.name, shape, origin_of(label)}) + 1};
  return last.kind - 1;
}

uint32_t EventKinds::of(const model::Copy& copy) {
  const Key key{kOfCopy, copy.bytes, both(copy.source_memory, copy.destination_memory)};
  const uint32_t shape =
      place_in(result_.shapes, shapes_, key, [&] { return describe_shape(copy); });
  const LabelId label = labels_.of(copy);
  return number({EventCategory::kCopy, labels_[label].kernel, shape, origin_of(label)});
}

uint32_t EventKinds::of_operator(const model::Span& span) {
  const Key key{kOfOperator, both(span.name, span.details), index_of(span.site)};
  const uint32_t origin = place_in(result_.origins, origins_, key, [&] {
    EventFacts facts =
        describe_operator(catalog_[span.name], trace::parse_arguments(catalog_[span.details]),
                          trace::parse_site(catalog_[span.site]));
    // Without a GPU, the classes of work are those of the operators themselves.
    if (!has_gpu(catalog_)) {
      const LabelId label = labels_.of(catalog_.add(
          model::Operation{.name = span.name, .details = span.details, .site = span.site}));
      facts.push_back({.subject = std::string(name_of(labels_[label].work_class))});
    }
    return facts;
  });
  return number({.category = EventCategory::kOperator, .name = span.name, .origin = origin});
}

uint32_t EventKinds::of_name(const model::Span& span) {
  EventKind kind{category_of(span.domain), span.name};
  if (const std::string row = shared_row_of(span.domain, catalog_[span.name]); !row.empty()) {
    kind.origin = place_in(result_.origins, origins_, {kOfRow, index_of(catalog_.intern(row))},
                           [&] { return EventFacts{{.subject = row}}; });
  }
  return number(kind);
}

uint32_t EventKinds::of(const model::Sample& sample) {
  return number({.category = EventCategory::kSample,
                 .name = catalog_[catalog_[sample.stack].frame].function,
                 .origin = origin_of(sample.stack),
                 .stack = sample.stack,
                 .samples = sample.count});
}

uint32_t EventKinds::of(const model::OffCpu& wait) {
  const bool was_blocked = wait.reason == model::OffCpu::Reason::kBlocked;
  const model::StringId name =
      is_set(wait.cause) ? wait.cause : catalog_.intern(was_blocked ? "blocked" : "preempted");
  return number(
      {.category = EventCategory::kOffCpu, .name = name, .origin = origin_of(wait.stack)});
}

}  // namespace waveprof::analysis
