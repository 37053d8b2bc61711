#include "launch/host/interrupted_call.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "capture/clock.h"
#include "launch/host/outside_memory.h"

namespace waveprof::launch {
namespace {

constexpr int64_t kRestartWithoutHandler = -514;
constexpr uint64_t kSyscallInstructionBytes = 2;
constexpr uint64_t kLargestTransferBytes = 0x7ffff000;
constexpr unsigned kMemoryDevices = 1;  // /dev/zero, /dev/urandom and their kin

class Descriptor {
 public:
  Descriptor(Task task, uint64_t number) : task_(task), number_(static_cast<int>(number)) {
    stat(path().c_str(), &file_);
  }

  bool is_memory_device() const {
    return S_ISCHR(file_.st_mode) && major(file_.st_rdev) == kMemoryDevices;
  }

  // Writes to a regular file are cut short only by a signal that kills.
  bool blocks() const {
    if (!S_ISFIFO(file_.st_mode) && !S_ISSOCK(file_.st_mode) && !S_ISCHR(file_.st_mode))
      return false;
    const std::string facts = task_file(task_, fmt::format("fdinfo/{}", number_));
    constexpr std::string_view kFlags = "flags:";
    const size_t flags = facts.find(kFlags);
    return flags != std::string::npos &&
           (std::strtoul(&facts[flags + kFlags.size()], nullptr, 8) & O_NONBLOCK) == 0;
  }

  bool is_stream_socket() const {
    char name[32] = "";
    getxattr(path().c_str(), "system.sockprotoname", name, sizeof name - 1);
    return std::string_view(name).starts_with("TCP") || std::string_view(name) == "UNIX-STREAM";
  }

 private:
  std::string path() const { return fmt::format("/proc/{}/fd/{}", task_.tid, number_); }

  Task task_;
  int number_;
  struct stat file_{};
};

std::deque<iovec> pieces_of(Task task, const user_regs_struct& call) {
  const auto piece = [](uint64_t address, uint64_t bytes) {
    return std::deque{iovec{reinterpret_cast<void*>(address), bytes}};
  };
  if (call.orig_rax == SYS_getrandom) return piece(call.rdi, call.rsi);
  const bool has_message = call.orig_rax == SYS_sendmsg || call.orig_rax == SYS_recvmsg;
  if (!has_message && call.orig_rax != SYS_readv && call.orig_rax != SYS_writev) {
    return piece(call.rsi, call.rdx);
  }
  OutsideMemory memory(binary::kPageBytes, 1);
  memory.expire_before(capture::nanoseconds(), task.tid);
  const uint64_t list = has_message ? memory.at(call.rsi + offsetof(msghdr, msg_iov)) : call.rsi;
  const uint64_t count =
      has_message ? memory.at(call.rsi + offsetof(msghdr, msg_iovlen)) : call.rdx;
  std::deque<iovec> pieces;
  for (uint64_t index = 0; index < std::min<uint64_t>(count, IOV_MAX); ++index) {
    pieces.push_back(memory.at<iovec>(list + index * sizeof(iovec)));
  }
  return pieces;
}

// The call that transfers one piece for `call`, or -1 if that is no transfer.
int64_t call_for_one_piece(uint64_t call) {
  switch (call) {
    case SYS_read:
    case SYS_readv:
      return SYS_read;
    case SYS_write:
    case SYS_writev:
      return SYS_write;
    case SYS_sendto:
    case SYS_sendmsg:
      return SYS_sendto;
    case SYS_recvfrom:
    case SYS_recvmsg:
      return SYS_recvfrom;
    case SYS_getrandom:
      return SYS_getrandom;
    default:
      return -1;
  }
}

bool goes_on_to_its_end(uint64_t call, const Descriptor& file, uint64_t flags) {
  if (call == SYS_read) return file.is_memory_device();
  if ((flags & MSG_DONTWAIT) != 0 || !file.blocks()) return false;
  return call != SYS_recvfrom ||
         ((flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && file.is_stream_socket());
}

}  // namespace

// A descriptor is closed even if close() fails.
bool restart_failed_call(user_regs_struct& registers) {
  const auto call = static_cast<int64_t>(registers.orig_rax);
  if (call < 0 || call == SYS_close || static_cast<int64_t>(registers.rax) != -EINTR) return false;
  registers.rax = kRestartWithoutHandler;
  return true;
}

std::optional<RestOfTransfer> RestOfTransfer::of(Task task, const user_regs_struct& registers) {
  const int64_t call = call_for_one_piece(registers.orig_rax);
  const auto done = static_cast<int64_t>(registers.rax);
  if (call < 0 || done <= 0 || registers.rax >= kLargestTransferBytes) return std::nullopt;
  RestOfTransfer rest;
  rest.at_return_ = registers;
  rest.call_ = call;
  if (call == SYS_sendto || call == SYS_recvfrom) {
    rest.flags_ = registers.orig_rax == rest.call_ ? registers.r10 : registers.rdx;
  }
  rest.pieces_ = pieces_of(task, registers);
  rest.skip(done);
  if (rest.pieces_.empty()) return std::nullopt;
  if (call == SYS_getrandom || goes_on_to_its_end(call, {task, registers.rdi}, rest.flags_)) {
    return rest;
  }
  return std::nullopt;
}

void RestOfTransfer::skip(uint64_t bytes) {
  for (; !pieces_.empty() && bytes >= pieces_.front().iov_len; pieces_.pop_front()) {
    bytes -= pieces_.front().iov_len;
  }
  if (pieces_.empty()) return;
  iovec& piece = pieces_.front();
  piece = {static_cast<char*>(piece.iov_base) + bytes, piece.iov_len - bytes};
}

user_regs_struct RestOfTransfer::next_call() const {
  user_regs_struct next = at_return_;
  next.rip -= kSyscallInstructionBytes;
  next.orig_rax = -1;
  next.rax = call_;
  const bool has_descriptor = call_ != SYS_getrandom;
  (has_descriptor ? next.rsi : next.rdi) = reinterpret_cast<uint64_t>(pieces_.front().iov_base);
  (has_descriptor ? next.rdx : next.rsi) = pieces_.front().iov_len;
  next.r10 = flags_;
  next.r8 = next.r9 = 0;  // no address
  return next;
}

bool RestOfTransfer::advance(int64_t result) {
  if (result <= 0) return false;
  const bool is_whole = static_cast<uint64_t>(result) == pieces_.front().iov_len;
  at_return_.rax += result;
  skip(result);
  return is_whole && !pieces_.empty();
}

}  // namespace waveprof::launch
