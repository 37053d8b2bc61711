#include "launch/sampling.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "launch/host/off_cpu_watcher.h"
#include "launch/host/wall_sampler.h"

namespace waveprof::launch {
namespace {

uint64_t to_nanoseconds(double seconds) {
  constexpr double kMaxSeconds = 1e9;
  if (!(seconds >= 0 && seconds <= kMaxSeconds)) fail_usage("{} s is not a usable time", seconds);
  return std::llround(seconds * 1e9);
}

uint64_t period_of(double hertz) {
  if (hertz == 0) return 0;
  if (!(hertz >= StackSampling::kMinHz && hertz <= StackSampling::kMaxHz)) {
    fail_usage("a sampling rate must be 0, or from {} to {} Hz, not {}", StackSampling::kMinHz,
               StackSampling::kMaxHz, hertz);
  }
  return to_nanoseconds(1 / hertz);
}

void set(Plan& plan, const std::string& name, uint64_t value) {
  // Settings are read as signed numbers.
  if (value != 0)
    plan.environment["WAVEPROF_" + name] = std::to_string(static_cast<int64_t>(value));
}

void set_rule(Plan& plan, const std::string& kind, const SampleRule& rule) {
  set(plan, kind + "_DELAY_NS", to_nanoseconds(rule.delay_seconds));
  std::vector<std::string> threads;
  threads.reserve(rule.threads.size());
  for (const uint32_t ordinal : rule.threads) threads.push_back(std::to_string(ordinal));
  if (!threads.empty()) plan.environment["WAVEPROF_" + kind + "_THREADS"] = join(threads, ",");
}

uint64_t get(const Plan& plan, const std::string& name) {
  const auto found = plan.environment.find("WAVEPROF_" + name);
  return found == plan.environment.end() ? 0 : parse_unsigned(found->second).value_or(0);
}

// The launcher's half of wall-clock sampling follows the settings of the agent's half.
WallSampling wall_sampling(const Plan& plan) {
  WallSampling sampling{.period_ns = get(plan, "WALL_PERIOD_NS"),
                        .delay_ns = get(plan, "WALL_DELAY_NS"),
                        .duration_ns = get(plan, "SAMPLE_DURATION_NS"),
                        .stacks = {.python_frames = get(plan, "NO_PYTHON_FRAMES") == 0,
                                   .interpreter_frames = get(plan, "INTERPRETER_FRAMES") != 0,
                                   .own_frames = get(plan, "PROFILER_FRAMES") != 0}};
  if (plan.environment.contains("WAVEPROF_WALL_THREADS")) {
    for (const std::string_view word : split(plan.environment.at("WAVEPROF_WALL_THREADS"), ",")) {
      sampling.threads.push_back(parse_unsigned(word).value_or(0));
    }
  }
  return sampling;
}

}  // namespace

void add_sampling(Plan& plan, const StackSampling& sampling) {
  period_of(plan.sample_hz);
  set_rule(plan, "SAMPLE", sampling.cpu);
  set(plan, "SAMPLE_DURATION_NS", to_nanoseconds(sampling.duration_seconds));

  set(plan, "NO_PYTHON_FRAMES", sampling.python == StackSampling::Python::kOff);
  set(plan, "INTERPRETER_FRAMES", sampling.python == StackSampling::Python::kWithInterpreter);
  set(plan, "PROFILER_FRAMES", sampling.own_frames);
  set(plan, "WALL_PERIOD_NS", period_of(sampling.wall_hz));
  set_rule(plan, "WALL", sampling.wall);
  if (const StackSampling::Event& event = sampling.overflow_event; event.period != 0) {
    plan.environment["WAVEPROF_OVERFLOW_EVENT"] = event.name;
    set(plan, "OVERFLOW_TYPE", event.type);
    set(plan, "OVERFLOW_CONFIG", event.config);
    set(plan, "OVERFLOW_PERIOD", event.period);
    set_rule(plan, "OVERFLOW", sampling.overflow);
  }
}

Plan with_host_watchers(Plan plan) {
  const WallSampling wall = wall_sampling(plan);
  if (!plan.off_cpu && wall.period_ns == 0) return plan;
  const auto collection = std::make_shared<CollectionLog>(plan);
  if (plan.off_cpu) plan.watchers.push_back(make_off_cpu_watcher(collection));
  if (wall.period_ns != 0) plan.watchers.push_back(make_wall_sampler(wall, collection));
  return plan;
}

}  // namespace waveprof::launch
