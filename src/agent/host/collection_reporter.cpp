#include <fcntl.h>

#include "agent/guards.h"
#include "agent/host/sampling.h"
#include "base/variables.h"
#include "capture/collection_change.h"

namespace waveprof::agent::host {
namespace {

class CollectionReporter final : public Listener {
 public:
  void started() override { collecting_changed(collecting()); }
  void forked() override { collecting_changed(collecting()); }

  void collecting_changed(bool on) override {
    const char* path = setting(variable::kCollectionLog);
    if (path == nullptr) return;
    const KeptErrno kept;
    const int log = syscall(SYS_openat, AT_FDCWD, path,
                            O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (log < 0) return;
    const capture::CollectionChange change{nanoseconds(), static_cast<uint32_t>(getpid()), on};
    if (fcntl(log, F_GET_SEALS) == capture::kCollectionLogSeals) {
      syscall(SYS_write, log, &change, sizeof change);
    }
    syscall(SYS_close, log);
  }
};

constinit CollectionReporter reporter;

}  // namespace

Listener& collection_reporter() {
  return reporter;
}

}  // namespace waveprof::agent::host
