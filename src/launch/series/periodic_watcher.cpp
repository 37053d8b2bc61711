#include "launch/series/periodic_watcher.h"

#include <algorithm>

#include "capture/clock.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kIdleNs = 3'600'000'000'000;
constexpr uint64_t kRestPerWork = 10;

}  // namespace

void PeriodicWatcher::start(Observation& observation, uint32_t pid) {
  due_ = first_ = capture::nanoseconds() + request_.delay_ns;
  last_ = request_.duration_ns == 0 ? ~model::Time{0} : first_ + request_.duration_ns;
  begin(observation, pid);
}

uint64_t PeriodicWatcher::poll(Observation& observation) {
  const model::Time now = capture::nanoseconds();
  if (now > last_) return kIdleNs;
  if (now < due_) return due_ - now;
  const uint64_t cpu_before = capture::read_clock(CLOCK_THREAD_CPUTIME_ID);
  read(observation, now);
  const uint64_t cost = capture::read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
  const model::Time after = capture::nanoseconds();
  due_ = std::max({due_ + request_.period_ns, now + cost * kRestPerWork, after + 1});
  return due_ - after;
}

void SeriesWriter::add(Observation& observation, model::Series owner, std::string_view name,
                       std::string_view unit, model::Time time, double value) {
  if (!is_set(latest_.series)) {
    owner.name = observation.catalog().intern(name);
    owner.unit = observation.catalog().intern(unit);
    latest_.series = observation.catalog().add(owner);
  } else if (value == latest_.value) {
    latest_.time = time;
    held_back_ = true;
    return;
  }
  flush(observation);
  latest_.time = time;
  latest_.value = value;
  observation.events().add(latest_);
}

void SeriesWriter::flush(Observation& observation) {
  if (held_back_) observation.events().add(latest_);
  held_back_ = false;
}

}  // namespace waveprof::launch
