#include "launch/monitor/shelf.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "launch/signal_relay.h"

namespace waveprof::launch {
namespace {

using Reason = Stretch::Reason;

// As the disk counts them: small files take a block each.
uint64_t bytes_in(const std::string& folder) {
  constexpr uint64_t kBlock = 4096;
  uint64_t bytes = kBlock;
  for (const std::string& file : list_folder(folder)) {
    bytes += (file_size(file) + kBlock - 1) / kBlock * kBlock;
  }
  return bytes;
}

}  // namespace

bool Shelf::is_busy() const {
  return saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Shelf::wait() {
  if (saving_.valid()) saving_.get();
}

void Shelf::begin_saving(const Stretch& stretch, std::vector<std::string> parts) {
  wait();
  const SignalsBlocked blocked;
  saving_ = std::async(std::launch::async, [this, stretch, parts = std::move(parts)] {
    setpriority(PRIO_PROCESS, syscall(SYS_gettid), PRIO_MAX);  // it gives way to the program
    try {
      save(stretch, parts);
    } catch (const std::exception& error) {
      warn("a stretch was not kept: {}", error.what());
    }
    malloc_trim(0);
  });
}

void Shelf::save(const Stretch& stretch, const std::vector<std::string>& parts) {
  const std::string path = save_stretch(stretch, parts, capture_, folder_);
  kept_.push_back({stretch, path, bytes_in(path)});
  if (stretch.reason != Reason::kRoutine) inform("kept {}: {}", path, describe(stretch));
  make_room();
}

// The newest of each kind goes last, so that there is a routine stretch to compare a slow one with.
void Shelf::make_room() {
  std::erase_if(kept_, [](const Kept& kept) { return !exists(kept.path); });
  uint64_t bytes = 0;
  for (const Kept& kept : kept_) bytes += kept.bytes;
  while (bytes > most_bytes_ && kept_.size() > 1) {
    model::Time newest[model::index_of(Reason::kCrash) + 1] = {};
    for (const Kept& kept : kept_) newest[model::index_of(kept.stretch.reason)] = kept.stretch.end;
    const auto worth = [&newest](const Kept& kept) {
      const Stretch& stretch = kept.stretch;
      return std::tuple(stretch.end == newest[model::index_of(stretch.reason)], stretch.reason,
                        stretch.reason == Reason::kSlowStep ? stretch.late_ns : 0);
    };
    const auto least = std::ranges::min_element(kept_, {}, worth);
    remove_tree(least->path);
    bytes -= least->bytes;
    kept_.erase(least);
  }
}

}  // namespace waveprof::launch
