#pragma once

#include <string>
#include <string_view>

#include "launch/series/series_request.h"
#include "launch/watcher.h"

namespace waveprof::launch {

// Calls read() on a request's schedule. It slows down rather than use over a tenth of a CPU.
class PeriodicWatcher : public Watcher {
 public:
  explicit PeriodicWatcher(SeriesRequest request) : request_(std::move(request)) {}

  void start(Observation& observation, uint32_t pid) final;
  uint64_t poll(Observation& observation) final;

 protected:
  virtual void begin(Observation& observation, uint32_t pid) = 0;
  virtual void read(Observation& observation, model::Time now) = 0;
  bool in_window(model::Time now) const { return now >= first_ && now <= last_; }

 private:
  SeriesRequest request_;
  model::Time first_ = 0;
  model::Time last_ = 0;
  model::Time due_ = 0;
};

// Writes one series. Of a run of equal values it keeps the first and the last.
class SeriesWriter {
 public:
  // `owner` has the process and the device.
  void add(Observation& observation, model::Series owner, std::string_view name,
           std::string_view unit, model::Time time, double value);
  void flush(Observation& observation);

 private:
  model::SeriesPoint latest_{};
  bool held_back_ = false;
};

}  // namespace waveprof::launch
