#include "launch/host/wait_cause.h"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "model/wait_causes.h"

namespace waveprof::launch {
namespace {

using namespace model::wait_cause;

// The C library of the oldest supported system does not know these yet.
constexpr int64_t kIoUringEnter = 426;
constexpr int64_t kClone3 = 435;
constexpr int64_t kEpollPwait2 = 441;
constexpr int64_t kFutexWaitv = 449;
constexpr int64_t kNoCall = -1;

// The link is read and not followed, since the file's system may be the very thing that hangs.
std::string_view cause_at_descriptor(Task task, uint64_t descriptor) {
  const std::string link = fmt::format("/proc/{}/fd/{}", task.tid, static_cast<int>(descriptor));
  std::array<char, 32> start{};
  if (readlink(link.c_str(), start.data(), start.size() - 1) < 0) return kOther;
  const std::string_view target = start.data();
  if (target.starts_with("socket:")) return kSocket;
  if (target.starts_with("pipe:")) return kPipe;
  if (target.starts_with("anon_inode:")) return kEvents;
  if (target.starts_with("/dev/pts/") || target.starts_with("/dev/tty")) return kTerminal;
  return target.starts_with("/dev/") && !target.starts_with("/dev/shm/") ? kDevice : kFile;
}

}  // namespace

std::string_view cause_of_wait(Task task, const BlockedAt& call, binary::ProcessMemory& memory) {
  const auto& arguments = call.arguments;
  switch (call.number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return kSleep;
    case SYS_futex:
    case kFutexWaitv:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_flock:
    case SYS_fcntl:
      return kLock;
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_ioctl:
      return cause_at_descriptor(task, arguments[0]);
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_copy_file_range:
    case SYS_open:
    case SYS_openat:
    case SYS_close:
    case SYS_stat:
    case SYS_lstat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_getdents64:
    case SYS_rename:
    case SYS_unlink:
    case SYS_unlinkat:
    case SYS_mkdir:
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync:
    case SYS_msync:
    case SYS_io_getevents:
      return kFile;
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
      return kSocket;
    case SYS_accept:
    case SYS_accept4:
      return kConnection;
    // A read with a timeout is a poll of one descriptor.
    case SYS_poll:
    case SYS_ppoll:
      if (arguments[1] == 1) return cause_at_descriptor(task, memory.at<uint32_t>(arguments[0]));
      return arguments[1] == 0 ? kSleep : kEvents;
    case SYS_select:
    case SYS_pselect6:
      return static_cast<int>(arguments[0]) == 0 ? kSleep : kEvents;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case kEpollPwait2:
    case kIoUringEnter:
      return kEvents;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_vfork:
    case SYS_clone:
    case kClone3:
      return kChild;
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      return kSignal;
    case kNoCall:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_brk:
      return kMemory;
    default:
      return kOther;
  }
}

}  // namespace waveprof::launch
