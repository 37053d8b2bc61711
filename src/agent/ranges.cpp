#include "agent/ranges.h"

#include <algorithm>
#include <cstring>

#include "agent/beats.h"
#include "agent/fixed_text.h"
#include "agent/guards.h"
#include "agent/lifecycle.h"
#include "agent/named_regions.h"
#include "agent/stream.h"
#include "base/variables.h"

namespace waveprof::agent {

constinit std::atomic<uint64_t (*)(const void*)> hip_stream_numbering = nullptr;

namespace {

// Set in the id of a range that was not recorded, so that stopping it records nothing either.
constexpr uint64_t kUnrecordedBit = uint64_t{1} << 62;
// Set in the id of a range that is one of the named regions.
constexpr uint64_t kNamedBit = uint64_t{1} << 61;

constinit bool ranges_wanted = false;
constinit bool posts_beats = false;
constinit const char* region_names = nullptr;  // with commas between
constinit std::atomic<uint64_t> last_range_id = 0;

WAVEPROF_THREAD_LOCAL Nesting pushed{model::Domain::kRange};
WAVEPROF_THREAD_LOCAL Stream started{model::Domain::kRange};
WAVEPROF_THREAD_LOCAL bool busy = false;
WAVEPROF_THREAD_LOCAL int unwanted_level = 0;
// Of the outermost named region that this thread has pushed, or -1.
WAVEPROF_THREAD_LOCAL int named_level = -1;

model::StringId intern_name(const char* name) {
  return name != nullptr ? intern(name) : model::StringId{};
}

// A library's constructor may open a range before the agent's has run.
bool wanted() {
  return ranges_wanted || (active() && ranges_wanted);
}

bool is_named_region(const char* name) {
  if (region_names == nullptr || name == nullptr) return false;
  const std::string_view wanted_name = name;
  for (std::string_view rest = region_names; !rest.empty();) {
    const size_t length = std::min(rest.find(','), rest.size());
    if (length == wanted_name.size() && rest.starts_with(wanted_name)) return true;
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return false;
}

// After the pushed range at `level` has ended.
void follow_named_region(int level) {
  if (level < named_level) {
    --named_level;
  } else if (level == named_level) {
    named_level = -1;
    close_named_region();
  }
}

bool write_detached(capture::RecordType type, uint64_t id, model::StringId name) {
  const Reentry reentry(busy);
  if (reentry.nested()) count_loss("ranges_in_signal_handlers");
  const capture::DetachedRange range{ticks(), id};
  void* payload = reentry.nested() ? nullptr : started.reserve(sizeof range);
  if (payload == nullptr) return false;
  std::memcpy(payload, &range, sizeof range);
  started.commit(type, sizeof range, model::index_of(name));
  return true;
}

}  // namespace

void configure_ranges() {
  ranges_wanted = number_setting(variable::kRanges, 1) != 0;
  posts_beats = is_monitored();
  region_names = setting(variable::kRegionNames);
}

}  // namespace waveprof::agent

using namespace waveprof;
using namespace waveprof::agent;

int waveprof_range_push(const char* name) {
  if (!wanted()) return unwanted_level++;
  const Reentry reentry(busy);
  if (reentry.nested()) [[unlikely]] {
    count_loss("ranges_in_signal_handlers");
    return 0;
  }
  const bool opens_region = is_named_region(name) && named_level < 0;
  if (opens_region) open_named_region();
  const int level = pushed.push(collecting() ? intern_name(name) : model::StringId{});
  if (opens_region) named_level = level;
  if (posts_beats) [[unlikely]] {
    beat_for_range(name, level == 0);
  }
  return level;
}

int waveprof_range_pop() {
  if (!ranges_wanted) return unwanted_level > 0 ? --unwanted_level : -1;
  const Reentry reentry(busy);
  if (reentry.nested()) return 0;
  const int level = pushed.pop();
  if (named_level >= 0) [[unlikely]] {
    follow_named_region(level);
  }
  return level;
}

void waveprof_range_remove(int level) {
  if (!ranges_wanted) return static_cast<void>(waveprof_range_pop());
  const Reentry reentry(busy);
  if (reentry.nested()) return;
  pushed.remove(level);
  if (named_level >= 0) follow_named_region(level);
}

uint64_t waveprof_range_start(const char* name) {
  const uint64_t id = last_range_id.fetch_add(1, std::memory_order_relaxed) + 1;
  if (posts_beats) beat_for_range(name, true);
  if (!wanted()) return id | kUnrecordedBit;
  const bool opens_region = is_named_region(name);
  if (opens_region) open_named_region();
  const bool recorded =
      collecting() && write_detached(capture::RecordType::kRangeStart, id, intern_name(name));
  return id | (recorded ? 0 : kUnrecordedBit) | (opens_region ? kNamedBit : 0);
}

void waveprof_range_stop(uint64_t id) {
  if ((id & kUnrecordedBit) == 0 && wanted()) {
    write_detached(capture::RecordType::kRangeStop, id & ~kNamedBit, {});
  }
  if ((id & kNamedBit) != 0 && region_names != nullptr) close_named_region();
}

void waveprof_mark(const char* name) {
  if (!wanted() || !collecting()) return;
  const uint64_t now = ticks();
  const model::Span mark{.start = now,
                         .end = now,
                         .name = intern_name(name),
                         .domain = model::Domain::kRange,
                         .flags = model::Span::kMark};
  emit(mark, Clock::kTicks);
}

void waveprof_name_thread(uint32_t tid, const char* name) {
  if (active()) define(model::Thread{.tid = tid, .name = intern_name(name)});
}

void waveprof_name_device(uint32_t index, const char* name) {
  if (!active()) return;
  const model::DeviceId device =
      define(model::Device{.kind = model::DeviceKind::kGpu, .index = index});
  define(model::Attribute{.device = device, .name = intern("label"), .value = intern_name(name)});
}

void waveprof_name_hip_stream(const void* stream, const char* name) {
  const auto number_of = hip_stream_numbering.load();
  waveprof_name_stream(
      number_of != nullptr ? number_of(stream) : reinterpret_cast<uintptr_t>(stream), name);
}

void waveprof_name_stream(uint64_t number, const char* name) {
  if (active()) define(model::Stream{.number = number, .name = intern_name(name)});
}

void waveprof_name_hsa_agent(uint64_t handle, const char* name) {
  if (!active()) return;
  FixedText<48> key;
  key.add("hsa_agent_label:").add(handle);
  define(model::Attribute{.name = intern(key.view()), .value = intern_name(name)});
}

void waveprof_set_collecting(bool resume) {
  resume ? resume_collection() : pause_collection();
}
