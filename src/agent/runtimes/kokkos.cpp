// A Kokkos tool: Kokkos loads this library through KOKKOS_TOOLS_LIBS and calls these functions.
#include <cstdio>
#include <mutex>
#include <vector>

#include "agent/runtimes/wrapping.h"
#include "agent/stream.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

using model::Span;
using model::StringId;

struct SpaceHandle {
  char name[64];
};

struct ToolSettings {
  bool requires_global_fencing;
};

struct Options {
  const char* prefix = "";
  size_t name_limit = 0;
  bool logs = false;
  bool deep_copies = false;
};
constinit Options options;

// Not WAVEPROF_THREAD_LOCAL: Kokkos opens this library late, when the room for that may be gone.
__thread Nesting nesting{model::Domain::kKokkos};
__thread uint32_t region_depth = 0;
__thread uint64_t dropped_regions = 0;  // a bit for each level
__thread Span deep_copy{};

constinit Mutex section_mutex;
std::vector<Span>& sections() {
  static auto* const all = new std::vector<Span>;
  return *all;
}

// None for a name that is too long.
StringId label(const char* event, const char* name, const char* before = "") {
  if (name == nullptr) name = "";
  const std::string_view text = name;
  if (options.logs) std::fprintf(stderr, "[kokkos] %s %s\n", event, name);
  if (options.name_limit != 0 && text.size() >= options.name_limit) return {};
  if (*options.prefix == '\0' && *before == '\0') return intern(text.empty() ? event : text);
  FixedText<4096> full;
  if (*options.prefix != '\0') full.add(options.prefix).add(" ");
  return intern(full.add(before).add(text).view());
}

// The id that Kokkos hands back says whether there is a span to end.
uint64_t begin(const char* event, const char* name) {
  const StringId id = label(event, name);
  if (is_set(id)) nesting.push(id);
  return is_set(id) ? 1 : 0;
}

void end(uint64_t begun) {
  if (begun != 0) nesting.pop();
}

void mark(StringId name, uint64_t value = 0) {
  if (!is_set(name) || !collecting()) return;
  const uint64_t now = ticks();
  emit(Span{.start = now,
            .end = now,
            .value = value,
            .name = name,
            .domain = model::Domain::kKokkos,
            .flags = Span::kMark},
       Clock::kTicks);
}

void finish(Span& span) {
  span.end = boundary();
  span.domain = model::Domain::kKokkos;
  if (span.start != 0 && is_set(span.name)) emit(span, Clock::kTicks);
  span.start = 0;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_init_library(int /*sequence*/, uint64_t /*version*/, uint32_t /*devices*/, void*) {
  if (!active()) return;
  if (const char* prefix = setting(variable::kKokkosPrefix)) options.prefix = prefix;
  options.name_limit = number_setting(variable::kKokkosNameLimit, 0);
  options.logs = number_setting(variable::kKokkosKernelLogger, 0) != 0;
  options.deep_copies = number_setting(variable::kKokkosDeepCopy, 0) != 0;
}

// Kokkos would otherwise wait for the device around every kernel, which changes the program.
void kokkosp_request_tool_settings(uint32_t /*count*/, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

void kokkosp_begin_parallel_for(const char* name, uint32_t /*device*/, uint64_t* id) {
  *id = begin("parallel_for", name);
}
void kokkosp_begin_parallel_reduce(const char* name, uint32_t /*device*/, uint64_t* id) {
  *id = begin("parallel_reduce", name);
}
void kokkosp_begin_parallel_scan(const char* name, uint32_t /*device*/, uint64_t* id) {
  *id = begin("parallel_scan", name);
}
void kokkosp_begin_fence(const char* name, uint32_t /*device*/, uint64_t* id) {
  *id = begin("fence", name);
}
void kokkosp_end_parallel_for(uint64_t id) {
  end(id);
}
void kokkosp_end_parallel_reduce(uint64_t id) {
  end(id);
}
void kokkosp_end_parallel_scan(uint64_t id) {
  end(id);
}
void kokkosp_end_fence(uint64_t id) {
  end(id);
}

void kokkosp_push_profile_region(const char* name) {
  const bool is_dropped = region_depth >= 64 || begin("region", name) == 0;
  if (region_depth < 64) {
    dropped_regions &= ~(uint64_t{1} << region_depth);
    dropped_regions |= uint64_t{is_dropped} << region_depth;
  } else {
    count_loss("spans_nested_too_deep");
  }
  ++region_depth;
}

void kokkosp_pop_profile_region() {
  if (region_depth == 0) return;
  if (--region_depth < 64) end(~dropped_regions >> region_depth & 1);
}

void kokkosp_create_profile_section(const char* name, uint32_t* id) {
  const Span section{.name = label("section", name), .flags = Span::kDetached};
  const std::lock_guard lock(section_mutex);
  *id = sections().size();
  sections().push_back(section);
}

void kokkosp_start_profile_section(uint32_t id) {
  const std::lock_guard lock(section_mutex);
  if (id < sections().size() && collecting()) sections()[id].start = boundary();
}

void kokkosp_stop_profile_section(uint32_t id) {
  const std::lock_guard lock(section_mutex);
  if (id < sections().size()) finish(sections()[id]);
}

void kokkosp_profile_event(const char* name) {
  mark(label("event", name));
}

void kokkosp_allocate_data(SpaceHandle /*space*/, const char* name, const void*, uint64_t bytes) {
  mark(label("allocate", name, "allocate "), bytes);
}

void kokkosp_deallocate_data(SpaceHandle /*space*/, const char* name, const void*, uint64_t bytes) {
  mark(label("deallocate", name, "deallocate "), bytes);
}

void kokkosp_dual_view_sync(const char* name, const void*, bool /*to_device*/) {
  mark(label("dual_view_sync", name, "sync "));
}

void kokkosp_dual_view_modify(const char* name, const void*, bool /*on_device*/) {
  mark(label("dual_view_modify", name, "modify "));
}

void kokkosp_begin_deep_copy(SpaceHandle, const char* to, const void*, SpaceHandle,
                             const char* from, const void*, uint64_t bytes) {
  if (!options.deep_copies || !collecting()) return;
  FixedText<1024> name;
  name.add(to).add(" <- ").add(from);
  deep_copy = {.value = bytes, .name = label("deep_copy", name.c_str(), "deep_copy ")};
  deep_copy.start = boundary();
}

void kokkosp_end_deep_copy() {
  if (deep_copy.start != 0) finish(deep_copy);
}
}
#pragma GCC visibility pop

}  // namespace waveprof::agent
