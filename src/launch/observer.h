#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "capture/packed/writer.h"
#include "launch/capture_folder.h"
#include "launch/watcher.h"

namespace waveprof::launch {

// Runs the watchers, and writes what they see as the launcher's own part. Neither a failing
// watcher nor a full disk stops the recording.
class Observer final : public Observation {
 public:
  struct Place {
    std::string path;
    uint64_t launch_id = 0;
    uint32_t pass = 0;
  };

  Observer(const Watchers& watchers, Place place);
  Observer(const Watchers& watchers, const Plan& plan, const CaptureFolder& folder);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  model::Catalog& catalog() override { return catalog_; }
  model::Batcher& events() override { return events_; }
  model::ProcessId process(uint32_t pid) override;

  // For a watcher that needs the observer itself. Call it before start().
  void add(std::shared_ptr<Watcher> watcher) { watchers_.push_back({std::move(watcher)}); }
  void start(uint32_t pid);
  // Serves the watchers until `descriptor` is readable, or for `limit_ns` at most.
  void wait(int descriptor, uint64_t limit_ns);
  // Writes out the rows so far, once a second.
  void flush_if_due();
  void finish_watchers();
  void finish();

  // Only with a ring. The rows so far become a finished part, and the oldest such parts go.
  void begin_next_part();
  const std::deque<std::string>& finished_parts() const { return finished_parts_; }

 private:
  struct Scheduled {
    std::shared_ptr<Watcher> watcher;
    model::Time due = 0;
  };

  void call(Scheduled& scheduled, const std::function<void(Watcher&)>& step);
  void write(std::string_view bytes);

  Place place_;
  int file_;
  uint64_t file_bytes_ = 0;
  model::Catalog catalog_;
  capture::PackedWriter writer_;
  model::Batcher events_{writer_};
  std::vector<Scheduled> watchers_;
  model::Time next_flush_ = 0;

  const CaptureFolder* folder_ = nullptr;
  uint64_t ring_bytes_ = 0;
  uint32_t part_number_ = 0;
  std::deque<std::string> finished_parts_;
};

}  // namespace waveprof::launch
