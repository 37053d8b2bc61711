#include "launch/observer.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "capture/clock.h"
#include "capture/raw/reader.h"
#include "launch/host/sampler.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;
// A ring is made of so many finished parts.
constexpr size_t kPartsOfRing = 8;

std::string part_path(const CaptureFolder& folder, uint32_t number) {
  return folder.part_stem("launcher", number) + capture::kPackedSuffix;
}

int create(const std::string& path) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

}  // namespace

Observer::Observer(const Watchers& watchers, const Plan& plan, const CaptureFolder& folder)
    : Observer(watchers, {part_path(folder, 0), folder.launch_id(), plan.pass}) {
  folder_ = &folder;
  ring_bytes_ = plan.ring_bytes;
}

Observer::Observer(const Watchers& watchers, Place place)
    : place_(std::move(place)),
      file_(create(place_.path)),
      writer_(catalog_, [this](std::string_view bytes) { write(bytes); }) {
  for (const std::shared_ptr<Watcher>& watcher : watchers) watchers_.push_back({watcher});
}

Observer::~Observer() {
  if (file_ >= 0) close(file_);
}

model::ProcessId Observer::process(uint32_t pid) {
  static const std::string host = host_name();
  return catalog_.add(capture::process_key(catalog_, place_.launch_id, host, pid, place_.pass));
}

void Observer::start(uint32_t pid) {
  for (Scheduled& scheduled : watchers_)
    call(scheduled, [&](Watcher& watcher) { watcher.start(*this, pid); });
  next_flush_ = capture::nanoseconds() + kSecond;
}

void Observer::wait(int descriptor, uint64_t limit_ns) {
  std::vector<pollfd> descriptors{{descriptor, POLLIN, 0}};
  std::vector<Scheduled*> owners{nullptr};
  model::Time wake = next_flush_;
  for (Scheduled& scheduled : watchers_) {
    if (scheduled.watcher == nullptr) continue;
    wake = std::min(wake, scheduled.due);
    for (const int watched : scheduled.watcher->descriptors()) {
      descriptors.push_back({watched, POLLIN, 0});
      owners.push_back(&scheduled);
    }
  }
  wait_until(std::min(wake, capture::nanoseconds() + limit_ns), descriptors);
  for (size_t i = 1; i < descriptors.size(); ++i) {
    if (descriptors[i].revents != 0) owners[i]->due = 0;
  }
  const model::Time now = capture::nanoseconds();
  for (Scheduled& scheduled : watchers_) {
    if (scheduled.due > now) continue;
    call(scheduled, [&](Watcher& watcher) {
      scheduled.due = now + std::min(watcher.poll(*this), 3600 * kSecond);
    });
  }
  flush_if_due();
}

void Observer::flush_if_due() {
  const model::Time now = capture::nanoseconds();
  if (now < next_flush_) return;
  next_flush_ = now + kSecond;
  events_.flush();
  writer_.flush();
  if (ring_bytes_ != 0 && file_bytes_ > ring_bytes_ / kPartsOfRing) begin_next_part();
}

void Observer::begin_next_part() {
  events_.flush();
  writer_.finish_early();
  finished_parts_.push_back(place_.path);
  if (finished_parts_.size() > kPartsOfRing) {
    unlink(finished_parts_.front().c_str());
    finished_parts_.pop_front();
    catalog_.count_loss("launcher_parts_discarded_by_ring");
  }
  if (file_ >= 0) close(file_);
  place_.path = part_path(*folder_, ++part_number_);
  file_ = create(place_.path);
  file_bytes_ = 0;
  writer_.begin_next_part();
}

void Observer::finish_watchers() {
  for (Scheduled& scheduled : watchers_)
    call(scheduled, [&](Watcher& watcher) { watcher.finish(*this); });
}

void Observer::finish() {
  events_.flush();
  writer_.finish();
  finished_parts_.push_back(place_.path);
}

void Observer::call(Scheduled& scheduled, const std::function<void(Watcher&)>& step) {
  try {
    if (scheduled.watcher != nullptr) step(*scheduled.watcher);
  } catch (const Error& error) {
    catalog_.add_note(error.what());
    scheduled.watcher = nullptr;
  }
}

// A part that stops short is reported as such by whoever reads it.
void Observer::write(std::string_view bytes) {
  file_bytes_ += bytes.size();
  try {
    if (file_ >= 0) write_all(file_, bytes, place_.path);
  } catch (const Error& error) {
    warn("{}", error.what());
    close(std::exchange(file_, -1));
  }
}

}  // namespace waveprof::launch
