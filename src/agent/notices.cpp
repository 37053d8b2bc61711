#include "agent/notices.h"

#include <sys/mman.h>

#include <algorithm>

#include "agent/agent.h"
#include "agent/guards.h"
#include "base/variables.h"

namespace waveprof::agent::notices {
namespace {

using capture::NoticeBoard;

constinit std::atomic<NoticeBoard*> mapped = nullptr;

}  // namespace

// The board takes the place of an earlier attach's, since a thread may still be posting there.
void open() {
  static constinit void* place = nullptr;
  mapped = nullptr;
  const char* path = setting(variable::kNoticeBoard);
  if (path == nullptr) return;
  const int file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0) return;
  if (fcntl(file, F_GET_SEALS) == NoticeBoard::kSeals) {
    const int flags = MAP_SHARED | (place != nullptr ? MAP_FIXED : 0);
    void* memory = mmap(place, sizeof(NoticeBoard), PROT_READ | PROT_WRITE, flags, file, 0);
    if (memory != MAP_FAILED) mapped = static_cast<NoticeBoard*>(place = memory);
  }
  syscall(SYS_close, file);
}

NoticeBoard* board() {
  return mapped;
}

void post(capture::Notice::Kind kind, uint32_t id, uint64_t value, std::string_view text) {
  NoticeBoard* target = mapped;
  if (target == nullptr) return;
  capture::Notice notice{nanoseconds(), value, id, kind};
  text.remove_prefix(text.size() - std::min(text.size(), sizeof notice.text - 1));
  text.copy(notice.text, text.size());
  target->notices.post(notice);
}

}  // namespace waveprof::agent::notices
