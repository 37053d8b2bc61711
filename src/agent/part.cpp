#include "agent/part.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "agent/lifecycle.h"
#include "agent/part_file.h"
#include "base/job.h"
#include "base/secrets.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace part {
namespace {

using capture::PartHeader;
using Path = FixedText<4096>;

constexpr size_t kGrowthBytes = 16 << 10;
constexpr size_t kResidentBytes = 1 << 20;
constexpr int kMaxProgramsPerProcess = 10'000;

enum class State { kOff, kPending, kOpen };

constinit std::atomic<State> state = State::kOff;
constinit Mutex part_mutex;
constinit std::atomic<uint32_t> part_generation = 0;
constinit PartHeader identity{};  // what the next part's header starts as
constinit utsname system_names{};
constinit Path stem, head_file, live_file, log_file;

// The header is mapped on its own, so that it stays put while the definitions grow.
constinit PartHeader* mapped_header = nullptr;
constinit std::byte* mapped_head = nullptr;
constinit size_t mapped_bytes = 0;
constinit size_t used_bytes = sizeof(PartHeader);

void name_files(int program) {
  stem.clear().add(setting(variable::kFolder)).add("/").add(system_names.nodename);
  if (identity.rank >= 0) stem.add("-rank").add(identity.rank);
  stem.add("-").add(identity.pid).add("-").add(setting(variable::kLaunch)).add("-").add(program);
  head_file.clear().add(stem.view()).add(capture::kHeadSuffix);
  live_file.clear().add(stem.view()).add(capture::kLiveSuffix);
  log_file.clear().add(stem.view()).add(capture::kLogSuffix);
}

// The launcher's file has a block on disk already, so a short line fits even on a full one.
void report_unrecorded(int error) {
  const char* launch_file = setting(variable::kLaunchFile);
  if (launch_file == nullptr) return;
  FixedText<64> line;
  line.add("unrecorded ").add(identity.pid).add(" ").add(error).add("\n");
  const iovec pieces[] = {{const_cast<char*>(line.c_str()), line.view().size()}};
  PartFile(launch_file, O_WRONLY | O_APPEND).write(0, pieces);
}

// Starts with the definitions made so far, which keeps ids valid across fork.
bool fill_head(const PartFile& file) {
  const size_t bytes = (used_bytes / kGrowthBytes + 1) * kGrowthBytes;
  if (!file.reserve(0, bytes)) return false;
  auto* head = static_cast<std::byte*>(file.map(0, bytes));
  auto* header = static_cast<PartHeader*>(file.map(0, sizeof(PartHeader)));
  if (head == nullptr || header == nullptr) return false;
  if (mapped_head != nullptr) {
    std::copy(mapped_head + sizeof *header, mapped_head + used_bytes, head + sizeof *header);
    munmap(mapped_head, mapped_bytes);
  }
  *header = identity;
  header->definition_bytes = used_bytes - sizeof *header;
  __atomic_store_n(&header->magic, capture::kHeadMagic, __ATOMIC_RELEASE);
  mapped_header = header;
  mapped_head = head;
  mapped_bytes = bytes;
  return true;
}

bool create_files() {
  // A process that calls exec keeps its id, and gets a part for each program.
  for (int program = 0; program < kMaxProgramsPerProcess; ++program) {
    name_files(program);
    const PartFile file(head_file.c_str(), O_RDWR | O_CREAT | O_EXCL);
    if (!file.is_open() && errno == EEXIST) continue;
    if (file.is_open() && fill_head(file)) return true;
    report_unrecorded(errno);
    if (file.is_open()) unlink(head_file.c_str());
    break;
  }
  return false;
}

bool grow_head(size_t needed) {
  const size_t step = std::clamp(mapped_bytes, kGrowthBytes, kResidentBytes);
  const size_t bytes = (needed + step) / kGrowthBytes * kGrowthBytes;
  const PartFile file(head_file.c_str(), O_RDWR);
  void* larger = file.reserve(mapped_bytes, bytes - mapped_bytes) ? file.map(0, bytes) : nullptr;
  if (larger == nullptr) return false;
  // In this order a fork on another thread always finds a mapping. Unmapping also frees the pages.
  std::byte* smaller = mapped_head;
  const size_t smaller_bytes = mapped_bytes;
  mapped_head = static_cast<std::byte*>(larger);
  std::atomic_thread_fence(std::memory_order_release);
  mapped_bytes = bytes;
  munmap(smaller, smaller_bytes);
  return true;
}

// A child of vfork shares our memory, but not our part.
bool is_own_and_open() {
  return state == State::kOpen && static_cast<uint32_t>(getpid()) == identity.pid;
}

void become_pending() {
  identity.pid = getpid();
  identity.parent_pid = getppid();
  identity.opened = capture::read_clock_pair(switches.use_counter);
  ++part_generation;
  state = State::kPending;
}

model::StringId command_line() {
  static char words[4096];
  static FixedText<sizeof words> masked;
  masked.clear();
  const size_t size = PartFile("/proc/self/cmdline", O_RDONLY).read(words);
  mask_secrets({words, size}, [](std::string_view piece) { masked.add(piece); });
  std::string_view line = masked.view();
  std::ranges::replace_copy(line, words, '\0', ' ');
  line = {words, line.size()};
  return intern(line.substr(0, line.find_last_not_of(' ') + 1));
}

}  // namespace

bool begin() {
  uname(&system_names);
  identity.version = capture::kFormatVersion;
  identity.flags = number_setting(variable::kRingBytes, 0) > 0 ? PartHeader::kRing : 0;
  const JobPlace place = job_place();
  identity.rank = place.rank;
  identity.flags |= static_cast<uint32_t>(place.source) << PartHeader::kRankSourceShift;
  identity.pass = number_setting(variable::kPass, 0);
  identity.launch = std::strtoull(setting(variable::kLaunch), nullptr, 16);
  identity.launched.ticks = number_setting(variable::kLaunchTicks, 0);
  identity.launched.nanoseconds = number_setting(variable::kLaunchNs, 0);
  // srun carries the environment to other hosts, whose clocks are their own.
  const char* launch_host = setting(variable::kLaunchHost);
  if (launch_host == nullptr || std::strcmp(launch_host, system_names.nodename) != 0) {
    identity.launched = capture::read_clock_pair(switches.use_counter);
  }
  identity.realtime_offset = capture::read_realtime_offset();
  become_pending();
  PartHeader* opened = header();
  if (opened == nullptr) return false;
  opened->host = identity.host = intern(system_names.nodename);
  opened->command = identity.command = command_line();
  return true;
}

void mark_exec(bool is_called) {
  if (!is_own_and_open()) return;
  std::atomic_ref flags(mapped_header->flags);
  is_called ? flags |= PartHeader::kCalledExec : flags &= ~PartHeader::kCalledExec;
}

void close() {
  if (!is_own_and_open()) return;
  mapped_header->closed = capture::read_clock_pair(switches.use_counter);
  __atomic_fetch_or(&mapped_header->flags, PartHeader::kClosed, __ATOMIC_RELEASE);
}

void abandon() {
  const CriticalSection section(part_mutex);
  // A mapping would keep the file on the disk. A thread may still be counting a loss there.
  if (state.exchange(State::kOff) == State::kOpen) {
    // If this fails, the file only stays a little longer.
    std::ignore = mmap(mapped_header, sizeof(PartHeader), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  }
  ++part_generation;
}

void forget() {
  part_mutex.reset_after_fork();
  state = State::kOff;
  ++part_generation;
}

void restart_after_fork() {
  part_mutex.reset_after_fork();
  if (state != State::kOff) become_pending();
}

PartHeader* header() {
  if (has_seccomp_filter()) return nullptr;
  if (state == State::kPending) [[unlikely]] {
    const CriticalSection section(part_mutex);
    if (state == State::kPending) state = create_files() ? State::kOpen : State::kOff;
  }
  return open_header();
}

PartHeader* open_header() {
  return state == State::kOpen ? mapped_header : nullptr;
}

uint32_t generation() {
  return part_generation;
}

const char* live_path() {
  return live_file.c_str();
}

const char* log_path() {
  return log_file.c_str();
}

void count_dropped(uint64_t records) {
  if (state != State::kOpen) return;
  __atomic_fetch_add(&mapped_header->dropped_records, records, __ATOMIC_RELAXED);
}

Mutex& mutex() {
  return part_mutex;
}

bool append_definition(uint32_t type, uint32_t argument, const void* payload, size_t bytes) {
  if (state != State::kOpen) return false;
  const capture::RecordHeader record{.tag = static_cast<uint64_t>(capture::Tag::kRecord),
                                     .type = type,
                                     .payload_bytes = bytes,
                                     .argument = argument};
  const size_t end = used_bytes + sizeof record + record.payload_words() * 8;
  if (end > mapped_bytes && !grow_head(end)) {
    count_dropped(1);
    return false;
  }
  std::memcpy(mapped_head + used_bytes, &record, sizeof record);
  if (bytes > 0) std::memcpy(mapped_head + used_bytes + sizeof record, payload, bytes);
  __atomic_store_n(&mapped_header->definition_bytes, end - sizeof(PartHeader), __ATOMIC_RELEASE);
  used_bytes = end;
  return true;
}

}  // namespace part

const char* part_path() {
  return part::header() != nullptr ? part::stem.c_str() : "";
}

}  // namespace waveprof::agent
