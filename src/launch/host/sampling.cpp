#include "launch/sampling.h"
#include "base/variables.h"

#include <cmath>

#include "base/error.h"
#include "launch/host/host_watchers.h"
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

}  // namespace

void StackSampling::add_variables(Variables& variables) const {
  const auto set = [&variables](const char* name, uint64_t value) {
    // The agent reads signed numbers.
    if (value != 0) variables[name] = std::to_string(static_cast<int64_t>(value));
  };
  const auto set_rule = [&](const SampleRule& rule, const char* delay, const char* threads) {
    set(delay, to_nanoseconds(rule.delay_seconds));
    if (!rule.threads.empty()) variables[threads] = comma_separated(rule.threads);
  };
  variables[variable::kSamplePeriodNs] = std::to_string(period_of(cpu_hz));
  set_rule(cpu, variable::kSampleDelayNs, variable::kSampleThreads);
  set(variable::kSampleDurationNs, to_nanoseconds(duration_seconds));
  set(variable::kSampleTicksOnly, ticks_only);
  set(variable::kNoPythonFrames, python == Python::kOff);
  set(variable::kInterpreterFrames, python == Python::kWithInterpreter);
  set(variable::kOwnFrames, own_frames);
  set(variable::kWallPeriodNs, period_of(wall_hz));
  set_rule(wall, variable::kWallDelayNs, variable::kWallThreads);
  if (overflow_event.period == 0) return;
  variables[variable::kOverflowEvent] = overflow_event.name;
  set(variable::kOverflowType, overflow_event.type);
  set(variable::kOverflowConfig, overflow_event.config);
  set(variable::kOverflowPeriod, overflow_event.period);
  set_rule(overflow, variable::kOverflowDelayNs, variable::kOverflowThreads);
}

void add_host_watchers(const Plan& plan, Watchers& watchers, Variables& variables) {
  using Python = StackSampling::Python;
  const StackSampling& sampling = plan.sampling;
  if (!sampling.off_cpu && sampling.wall_hz == 0) return;
  const auto collection = std::make_shared<CollectionLog>(plan, variables);
  if (sampling.off_cpu) watchers.push_back(make_off_cpu_watcher(collection));
  if (sampling.wall_hz == 0) return;
  const WallSampling wall{
      .period_ns = period_of(sampling.wall_hz),
      .delay_ns = to_nanoseconds(sampling.wall.delay_seconds),
      .duration_ns = to_nanoseconds(sampling.duration_seconds),
      .threads = sampling.wall.threads,
      .stacks = {.python_frames = sampling.python != Python::kOff,
                 .interpreter_frames = sampling.python == Python::kWithInterpreter,
                 .own_frames = sampling.own_frames}};
  watchers.push_back(make_wall_sampler(wall, collection));
}

}  // namespace waveprof::launch
