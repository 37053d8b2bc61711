#include "launch/attach/remote_caller.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"
#include "launch/attach/homing_code.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {
namespace {

// Placed bytes fill the lower half, and the stack the upper: the thread's own may be tiny.
constexpr uint64_t kWorkspaceBytes = 2 << 20;

// Which code may hold a lock that loading a library needs: glibc's, ours, and an allocator's.
class LockingCode {
 public:
  bool holds(const std::vector<MappedCode>& code, uint64_t address) {
    static const Pattern known("/(libc[.-]|ld-|libdl[.-]|libpthread|libwaveprof)[^/]*$");
    const auto found = std::ranges::find_if(code, [address](const MappedCode& each) {
      return address >= each.start && address < each.end;
    });
    if (found == code.end()) return false;
    const auto [verdict, is_new] = verdicts_.try_emplace(found->path);
    if (is_new) verdict->second = known.found_in(found->path) || defines_malloc(*found);
    return verdict->second;
  }

 private:
  static bool defines_malloc(const MappedCode& code) {
    if (!exists(code.readable)) return false;
    const binary::ElfFile file(code.readable);
    return std::ranges::any_of(file.symbols(binary::ElfFile::Table::kDynamic),
                               [](const binary::Symbol& symbol) {
                                 return symbol.name == "malloc" && symbol.section != SHN_UNDEF;
                               });
  }

  std::map<std::string, bool> verdicts_;  // by path
};

std::unique_ptr<StoppedThread> borrow_thread(uint32_t pid) {
  constexpr int kRounds = 5000;
  constexpr int kRoundsForWaiting = 10;
  // Only glibc and the agent block these, and only while they hold a lock or run their own thread.
  constexpr uint64_t kGlibcSignals = uint64_t{3} << 31;
  LockingCode locking;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<MappedCode> code = mapped_code(pid);
    if (code.empty()) fail("there is no running process {}", pid);
    for (const Task task : tasks_of(pid)) {
      std::unique_ptr<StoppedThread> thread = StoppedThread::stop(pid, task.tid);
      if (thread == nullptr || thread->took_signal()) continue;
      if ((thread->blocked_signals() & kGlibcSignals) == kGlibcSignals) continue;
      if (thread->is_waiting()) return thread;
      if (round >= kRoundsForWaiting && !locking.holds(code, thread->registers.rip)) return thread;
    }
    usleep(1000);
  }
  fail(
      "process {} never left the C library or the file with its allocator, where it cannot safely "
      "be interrupted",
      pid);
}

// A file's code is mapped in whole pages, and the rest of the last one is never run. The libraries
// that come first, and are never unloaded, have the highest addresses.
uint64_t find_spare_code(uint32_t pid) {
  std::vector<MappedCode> all = mapped_code(pid);
  std::ranges::reverse(all);
  for (const MappedCode& code : all) {
    if (!exists(code.readable)) continue;
    const binary::ElfFile file(code.readable);
    const uint64_t start = code.end - kHomingCodeBytes - code.bias(file);
    const auto is_there = [start](const binary::Segment& segment) {
      return segment.type == PT_LOAD && segment.address < start + kHomingCodeBytes &&
             segment.address + segment.bytes.size() > start;
    };
    if (std::ranges::none_of(file.segments(), is_there)) return code.end - kHomingCodeBytes;
  }
  fail("process {} has no room for the code that borrowing a thread takes", pid);
}

}  // namespace

RemoteCaller::RemoteCaller(uint32_t pid) : pid_(pid), memory_(pid) {
  const uint64_t errno_location = find_in_libc("__errno_location");
  thread_ = borrow_thread(pid);
  spare_code_ = find_spare_code(pid);
  workspace_ = thread_->system_call(
      memory_, spare_code_, SYS_mmap,
      {0, kWorkspaceBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, ~uint64_t{0}, 0});
  if (static_cast<int64_t>(workspace_) < 0) fail("process {} is out of memory", pid);
  errno_address_ = call(errno_location);
  saved_errno_ = memory_.read(errno_address_, sizeof(int));
}

RemoteCaller::~RemoteCaller() {
  try {
    memory_.write(errno_address_, saved_errno_);
    thread_->system_call(memory_, spare_code_, SYS_munmap, {workspace_, kWorkspaceBytes});
  } catch (const Error&) {
    return;  // the process has ended
  }
}

uint64_t RemoteCaller::find_function(std::string_view library, std::string_view name) const {
  return find_export(pid_, library, name);
}

uint64_t RemoteCaller::find_in_libc(std::string_view name) const {
  for (const std::string_view library : {"libc.so.6", "libc-2.", "libdl-2."}) {
    if (const uint64_t address = find_function(library, name)) return address;
  }
  // Before glibc 2.34, a program that does not link libdl has only this.
  if (name == "dlopen") return find_in_libc("__libc_dlopen_mode");
  fail("process {} is statically linked or does not use glibc, so it cannot load the agent", pid_);
}

uint64_t RemoteCaller::call(uint64_t function, const std::vector<uint64_t>& arguments) {
  return thread_->call(memory_, spare_code_, function, arguments, workspace_ + kWorkspaceBytes);
}

uint64_t RemoteCaller::place(std::string_view bytes) {
  const uint64_t address = workspace_ + placed_bytes_;
  placed_bytes_ += (bytes.size() / 16 + 1) * 16;
  if (placed_bytes_ > kWorkspaceBytes / 2) fail("the settings are too long to pass to a process");
  memory_.write(address, bytes);
  return address;
}

void RemoteCaller::load_library(const std::string& path) {
  constexpr size_t kMaxMessageBytes = 1024;
  if (call(find_in_libc("dlopen"), {place(path), RTLD_NOW}) != 0) return;
  const std::string message = memory_.read(call(find_in_libc("dlerror")), kMaxMessageBytes);
  fail("process {} cannot load {}: {}", pid_, path, message.c_str());
}

}  // namespace waveprof::launch
