#include "launch/host/collection_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <span>

#include "base/variables.h"
#include "capture/collection_change.h"

namespace waveprof::launch {

CollectionLog::CollectionLog(const Plan& plan, Variables& variables)
    : file_(memfd_create("waveprof-collection", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      starts_collecting_(!plan.selected_regions && !plan.count_region_references &&
                         (plan.periods.empty() || plan.periods[0].delay_ns == 0)) {
  fcntl(file_, F_ADD_SEALS, capture::kCollectionLogSeals);
  variables[variable::kCollectionLog] = fmt::format("/proc/{}/fd/{}", getpid(), file_);
}

CollectionLog::~CollectionLog() {
  close(file_);
}

void CollectionLog::refresh() {
  std::array<capture::CollectionChange, 256> changes;
  for (ssize_t bytes = 0; (bytes = read(file_, changes.data(), sizeof changes)) > 0;) {
    for (const auto& change : std::span(changes.data(), bytes / sizeof changes[0])) {
      if (is_collecting(change.pid) == (change.collecting != 0)) continue;
      flips_[change.pid].push_back(change.time);
    }
  }
}

bool CollectionLog::is_collecting(uint32_t pid) {
  return collects_after(flips_[pid].size());
}

}  // namespace waveprof::launch
