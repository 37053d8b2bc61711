// librocprof-sys-user.so. Programs link to it, so it refers to the agent weakly: without one, its
// calls do nothing and say so.
#include <rocprofiler-systems/user.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "model/events.h"
#include "model/user_api.h"

// Before the agent's headers, since Clang does not make weak what an inline function has used.
namespace waveprof::agent {
struct Switches;
enum class Clock;
__attribute__((weak)) model::StringId intern(std::string_view text);
__attribute__((weak)) void emit_row(model::Table table, const void* row, size_t bytes, Clock clock);
extern Switches switches __attribute__((weak));
}  // namespace waveprof::agent

#include "agent/json_text.h"
#include "agent/ranges.h"

extern "C" {
WAVEPROF_EXPORT __attribute__((weak)) void waveprof_causal_progress(const char* name);
WAVEPROF_EXPORT __attribute__((weak)) void waveprof_causal_begin(const char* name);
WAVEPROF_EXPORT __attribute__((weak)) void waveprof_causal_end(const char* name);
}
#pragma weak waveprof_range_push
#pragma weak waveprof_range_pop
#pragma weak waveprof_range_start
#pragma weak waveprof_range_stop
#pragma weak waveprof_mark
#pragma weak waveprof_set_collecting

namespace waveprof::agent {
namespace {

using Annotation = rocprofsys_annotation_t;
using Callbacks = rocprofsys_user_callbacks_t;

// Regions are popped by name, so each thread remembers what it pushed.
struct Region {
  std::string name;
  bool recorded;
};

// A pointer, which unlike a vector can still be used by destructors that run at exit.
thread_local std::vector<Region>* open_regions = nullptr;
thread_local uint64_t stopped_range = 0;

bool has_agent() {
  return waveprof_range_push != nullptr;
}

std::string json_text(const char* text) {
  return json_string(text != nullptr ? text : "");
}

std::string json_real(double number) {
  char text[32];
  return std::isfinite(number) ? std::string(text, std::to_chars(text, std::end(text), number).ptr)
                               : "null";
}

template <class Number>
Number value_of(const Annotation& annotation) {
  return *static_cast<const Number*>(annotation.value);
}

std::string json_value(const Annotation& item) {
  switch (item.type) {
    case ROCPROFSYS_VALUE_CSTR:
      return json_text(static_cast<const char*>(item.value));
    case ROCPROFSYS_VALUE_VOID_P:
      return std::to_string(reinterpret_cast<uintptr_t>(item.value));
    case ROCPROFSYS_VALUE_SIZE_T:
    case ROCPROFSYS_VALUE_UINT64:
      return std::to_string(value_of<uint64_t>(item));
    case ROCPROFSYS_VALUE_INT64:
      return std::to_string(value_of<int64_t>(item));
    case ROCPROFSYS_VALUE_INT32:
      return std::to_string(value_of<int32_t>(item));
    case ROCPROFSYS_VALUE_UINT32:
      return std::to_string(value_of<uint32_t>(item));
    case ROCPROFSYS_VALUE_INT16:
      return std::to_string(value_of<int16_t>(item));
    case ROCPROFSYS_VALUE_UINT16:
      return std::to_string(value_of<uint16_t>(item));
    case ROCPROFSYS_VALUE_FLOAT64:
      return json_real(value_of<double>(item));
    case ROCPROFSYS_VALUE_FLOAT32:
      return json_real(value_of<float>(item));
    default:
      return "null";
  }
}

// Annotations become the arguments of a mark inside the region.
void annotate(const char* name, const Annotation* annotations, size_t count) {
  if (annotations == nullptr || stopped_range != 0 || !collecting()) return;
  std::string json;
  for (size_t i = 0; i < count; ++i) {
    if (annotations[i].name == nullptr || annotations[i].value == nullptr) continue;
    json += (json.empty() ? "{" : ",") + json_text(annotations[i].name) + ":";
    json += json_value(annotations[i]);
  }
  if (json.empty()) return;
  const uint64_t now = ticks();
  emit(model::Span{.start = now,
                   .end = now,
                   .name = intern(std::string(name) + " [annotations]"),
                   .domain = model::Domain::kRange,
                   .flags = model::Span::kMark,
                   .details = intern(json + "}")},
       Clock::kTicks);
}

int push_region(const char* name) {
  if (open_regions == nullptr) open_regions = new std::vector<Region>;
  open_regions->push_back({name, stopped_range == 0});
  if (stopped_range == 0) waveprof_range_push(name);
  if (waveprof_causal_begin != nullptr) waveprof_causal_begin(name);
  return 0;
}

// The regions inside one that is popped out of turn are ended with it, and begun again.
int pop_region(const char* name) {
  if (waveprof_causal_end != nullptr) waveprof_causal_end(name);
  if (open_regions == nullptr) return 1;
  std::vector<Region>& open = *open_regions;
  size_t position = open.size();
  while (position > 0 && open[position - 1].name != name) --position;
  if (position-- == 0) return 1;
  for (size_t i = position; i < open.size(); ++i) {
    if (open[i].recorded) waveprof_range_pop();
  }
  open.erase(open.begin() + position);
  for (size_t i = position; i < open.size(); ++i) {
    if (open[i].recorded) waveprof_range_push(open[i].name.c_str());
  }
  if (open.empty()) delete std::exchange(open_regions, nullptr);
  return 0;
}

int progress(const char* name) {
  if (waveprof_causal_progress != nullptr) {
    waveprof_causal_progress(name);
  } else if (stopped_range == 0) {
    waveprof_mark(name);
  }
  return 0;
}

template <bool kOn>
int set_tracing() {
  waveprof_set_collecting(kOn);
  return 0;
}

int start_thread_trace() {
  if (stopped_range != 0) waveprof_range_stop(std::exchange(stopped_range, 0));
  return 0;
}

int stop_thread_trace() {
  if (stopped_range == 0) stopped_range = waveprof_range_start(model::kThreadTraceStopped);
  return 0;
}

int push_annotated_region(const char* name, Annotation* annotations, size_t count) {
  push_region(name);
  annotate(name, annotations, count);
  return 0;
}

int pop_annotated_region(const char* name, Annotation* annotations, size_t count) {
  annotate(name, annotations, count);
  return pop_region(name);
}

int annotated_progress(const char* name, Annotation* annotations, size_t count) {
  annotate(name, annotations, count);
  return progress(name);
}

constexpr Callbacks kAgentCallbacks{set_tracing<true>, set_tracing<false>,    start_thread_trace,
                                    stop_thread_trace, push_region,           pop_region,
                                    progress,          push_annotated_region, pop_annotated_region,
                                    annotated_progress};

Callbacks& callbacks() {
  static Callbacks current = has_agent() ? kAgentCallbacks : Callbacks{};
  return current;
}

template <class... Arguments>
int call(int (*function)(Arguments...), Arguments... arguments) {
  if (function == nullptr) return ROCPROFSYS_USER_ERROR_NO_BINDING;
  return function(arguments...) == 0 ? ROCPROFSYS_USER_SUCCESS : ROCPROFSYS_USER_ERROR_INTERNAL;
}

template <class Function, class... Arguments>
int call_named(Function function, const char* name, Arguments... arguments) {
  return name == nullptr ? ROCPROFSYS_USER_ERROR_BAD_VALUE : call(function, name, arguments...);
}

}  // namespace
}  // namespace waveprof::agent

using namespace waveprof::agent;

int rocprofsys_user_start_trace() {
  return call(callbacks().start_trace);
}
int rocprofsys_user_stop_trace() {
  return call(callbacks().stop_trace);
}
int rocprofsys_user_start_thread_trace() {
  return call(callbacks().start_thread_trace);
}
int rocprofsys_user_stop_thread_trace() {
  return call(callbacks().stop_thread_trace);
}
int rocprofsys_user_push_region(const char* name) {
  return call_named(callbacks().push_region, name);
}
int rocprofsys_user_pop_region(const char* name) {
  return call_named(callbacks().pop_region, name);
}
int rocprofsys_user_progress(const char* name) {
  return call_named(callbacks().progress, name);
}

int rocprofsys_user_push_annotated_region(const char* name, Annotation* annotations, size_t count) {
  return call_named(callbacks().push_annotated_region, name, annotations, count);
}

int rocprofsys_user_pop_annotated_region(const char* name, Annotation* annotations, size_t count) {
  return call_named(callbacks().pop_annotated_region, name, annotations, count);
}

int rocprofsys_user_annotated_progress(const char* name, Annotation* annotations, size_t count) {
  return call_named(callbacks().annotated_progress, name, annotations, count);
}

int rocprofsys_user_get_callbacks(Callbacks* current) {
  if (current == nullptr) return ROCPROFSYS_USER_ERROR_BAD_VALUE;
  *current = callbacks();
  return ROCPROFSYS_USER_SUCCESS;
}

int rocprofsys_user_configure(rocprofsys_user_configure_mode_t mode, Callbacks given,
                              Callbacks* previous) {
  if (previous != nullptr) *previous = callbacks();
  if (mode >= ROCPROFSYS_USER_CONFIGURE_MODE_LAST) return ROCPROFSYS_USER_ERROR_INVALID_CATEGORY;
  // The table is nothing but function pointers, and each is treated alike.
  using Slots = std::array<uintptr_t, sizeof(Callbacks) / sizeof(uintptr_t)>;
  const auto old_slots = std::bit_cast<Slots>(callbacks());
  auto slots = std::bit_cast<Slots>(given);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (mode == ROCPROFSYS_USER_UNION_CONFIG && slots[i] == 0) slots[i] = old_slots[i];
    if (mode == ROCPROFSYS_USER_INTERSECT_CONFIG && slots[i] != old_slots[i]) slots[i] = 0;
  }
  callbacks() = std::bit_cast<Callbacks>(slots);
  return ROCPROFSYS_USER_SUCCESS;
}

const char* rocprofsys_user_error_string(int code) {
  constexpr const char* kTexts[] = {"success", "no profiler is recording this process",
                                    "an argument is null", "there is no such mode",
                                    "the call failed, as when popping a region that is not open"};
  return static_cast<size_t>(code) < std::size(kTexts) ? kTexts[code] : "unknown error code";
}
