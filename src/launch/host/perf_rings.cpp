#include "launch/host/perf_rings.h"

#include <asm/perf_regs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <ctime>
#include <optional>

namespace waveprof::launch {
namespace {

// The kernel copies this much of the stack while the thread waits. The rest is read afterwards.
constexpr uint32_t kStackTopBytes = 16 << 10;

// Without privilege a user may lock 516 kB for each CPU, and then `ulimit -l` for each process.
constexpr size_t kAllRingsBytes = 64 << 20;
constexpr size_t kLargestRingBytes = 4 << 20;
constexpr size_t kUsualRingBytes = 512 << 10;
constexpr size_t kSmallestRingBytes = 32 << 10;

// In the order of perf's numbers, which is that of a sample.
constexpr std::pair<perf_event_x86_regs, binary::Register> kRegisters[] = {
    {PERF_REG_X86_AX, binary::kRax},  {PERF_REG_X86_BX, binary::kRbx},
    {PERF_REG_X86_CX, binary::kRcx},  {PERF_REG_X86_DX, binary::kRdx},
    {PERF_REG_X86_SI, binary::kRsi},  {PERF_REG_X86_DI, binary::kRdi},
    {PERF_REG_X86_BP, binary::kRbp},  {PERF_REG_X86_SP, binary::kRsp},
    {PERF_REG_X86_IP, binary::kRip},  {PERF_REG_X86_R8, binary::kR8},
    {PERF_REG_X86_R9, binary::kR9},   {PERF_REG_X86_R10, binary::kR10},
    {PERF_REG_X86_R11, binary::kR11}, {PERF_REG_X86_R12, binary::kR12},
    {PERF_REG_X86_R13, binary::kR13}, {PERF_REG_X86_R14, binary::kR14},
    {PERF_REG_X86_R15, binary::kR15}};

class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  std::string_view take_bytes(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class T = uint64_t>
  T take() {
    T value{};
    take_bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string take_text() { return std::string(take_bytes(rest_.find('\0'))); }

 private:
  std::string_view rest_;
};

std::unique_ptr<PerfRecord::Sample> parse_sample(Fields& fields, bool is_of_clock) {
  auto sample = std::make_unique<PerfRecord::Sample>();
  sample->is_of_clock = is_of_clock;
  if (fields.take() == PERF_SAMPLE_REGS_ABI_NONE) return sample;
  for (const auto& [theirs, ours] : kRegisters) sample->registers.set(ours, fields.take());
  const std::string_view room = fields.take_bytes(fields.take());
  sample->stack_top = room.substr(0, fields.take());
  return sample;
}

PerfRecord::Switch parse_switch(uint16_t flags) {
  using Kind = PerfRecord::Switch::Kind;
  if ((flags & PERF_RECORD_MISC_SWITCH_OUT) == 0) return {Kind::kRuns};
  return {(flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? Kind::kPreempted : Kind::kBlocks};
}

CodeMapping parse_mapping(Fields& fields) {
  fields.take<Task>();
  CodeMapping mapping;
  mapping.start = fields.take();
  mapping.end = mapping.start + fields.take();
  mapping.offset = fields.take();
  fields.take();  // the device
  mapping.inode = fields.take();
  fields.take();  // the inode's generation
  fields.take();  // protection and flags
  mapping.path = fields.take_text();
  return with_plain_path(mapping);
}

std::optional<PerfRecord> parse(std::string_view bytes, uint32_t cpu, bool is_main) {
  Fields fields(bytes);
  const auto header = fields.take<perf_event_header>();
  // A sample begins with the thread and the time, and every other record ends with them.
  Fields end(bytes.substr(bytes.size() - sizeof(Task) - sizeof(model::Time)));
  Fields& origin = header.type == PERF_RECORD_SAMPLE ? fields : end;
  const auto task = origin.take<Task>();
  PerfRecord record{origin.take(), task, cpu};
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      record.what = parse_sample(fields, is_main);
      return record;
    case PERF_RECORD_SWITCH:
      record.what = parse_switch(header.misc);
      return record;
    case PERF_RECORD_FORK: {
      const auto [pid, parent_pid, tid] = fields.take<std::array<uint32_t, 3>>();
      record.what = PerfRecord::Start{{pid, tid}};
      return record;
    }
    case PERF_RECORD_EXIT:
      record.what = PerfRecord::End{};
      return record;
    case PERF_RECORD_COMM:
      record.task = fields.take<Task>();
      record.what =
          PerfRecord::Name{fields.take_text(), (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
      return record;
    case PERF_RECORD_MMAP2:
      record.what = parse_mapping(fields);
      return record;
    case PERF_RECORD_LOST:
      fields.take();  // the event's id
      record.what = PerfRecord::Loss{fields.take()};
      return record;
    default:
      return std::nullopt;
  }
}

}  // namespace

// The kernel wakes us only when a ring is half full: a wake-up for each sample would double its
// cost.
PerfRings::PerfRings(const Event& event)
    : attributes_{.type = event.type, .size = sizeof attributes_, .config = event.config},
      is_main_(event.is_main) {
  attributes_.sample_period = event.period;
  attributes_.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  if (event.period != 0) {
    attributes_.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes_.sample_stack_user = kStackTopBytes;
    for (const auto& [theirs, ours] : kRegisters) attributes_.sample_regs_user |= 1U << theirs;
  }
  attributes_.sample_id_all = 1;
  attributes_.inherit = 1;
  attributes_.disabled = attributes_.enable_on_exec = event.waits_for_exec;
  attributes_.context_switch = attributes_.task = event.is_main;
  attributes_.comm = attributes_.comm_exec = attributes_.mmap = attributes_.mmap2 = event.is_main;
  attributes_.exclude_kernel = !event.is_main;
  attributes_.exclude_hv = 1;
  attributes_.use_clockid = 1;
  attributes_.clockid = CLOCK_BOOTTIME;
  attributes_.watermark = 1;
}

PerfRings::~PerfRings() {
  unmap_rings();
  for (const int descriptor : all_descriptors_) close(descriptor);
}

int PerfRings::open_event(uint32_t tid, int cpu) {
  const int descriptor =
      syscall(SYS_perf_event_open, &attributes_, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
  if (descriptor >= 0 || errno != EACCES || !sees_kernel() || !rings_.empty()) return descriptor;
  attributes_.exclude_kernel = 1;
  return open_event(tid, cpu);
}

void PerfRings::unmap_rings() {
  for (const Ring& ring : rings_) {
    if (ring.memory != nullptr) munmap(ring.memory, getpagesize() + ring_bytes_);
  }
  rings_.clear();
}

int PerfRings::map_rings(const std::vector<int>& descriptors, size_t data_bytes) {
  ring_bytes_ = data_bytes;
  for (const int descriptor : descriptors) {
    void* memory = descriptor < 0 ? nullptr
                                  : mmap(nullptr, getpagesize() + data_bytes,
                                         PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) {
      const int error = errno;
      unmap_rings();
      return error;
    }
    rings_.push_back({descriptor, static_cast<perf_event_mmap_page*>(memory)});
  }
  return 0;
}

int PerfRings::follow(uint32_t tid) {
  const size_t cpus = sysconf(_SC_NPROCESSORS_CONF);
  std::vector<int> descriptors;
  for (size_t cpu = 0; cpu < cpus; ++cpu) {
    const int descriptor = descriptors.emplace_back(open_event(tid, static_cast<int>(cpu)));
    if (descriptor < 0 && errno == ENODEV && cpu > 0) continue;  // offline
    if (descriptor < 0) return errno;
    all_descriptors_.push_back(descriptor);
    if (!rings_.empty() &&
        ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, rings_[cpu].descriptor) != 0) {
      return errno;
    }
  }
  if (!rings_.empty()) return 0;
  size_t bytes = kUsualRingBytes;
  if (attributes_.sample_period != 0) {
    bytes = std::clamp(std::bit_floor(kAllRingsBytes / cpus), kUsualRingBytes, kLargestRingBytes);
  }
  int error = map_rings(descriptors, bytes);
  while (error != 0 && (bytes /= 2) >= kSmallestRingBytes) error = map_rings(descriptors, bytes);
  return error;
}

int PerfRings::sample_once(uint32_t tid) {
  attributes_.inherit = attributes_.exclude_kernel = 0;
  attributes_.disabled = 1;
  const int descriptor = open_event(tid, -1);
  if (descriptor < 0) return errno;
  all_descriptors_.push_back(descriptor);
  if (const int error = map_rings({descriptor}, kSmallestRingBytes)) return error;
  return ioctl(descriptor, PERF_EVENT_IOC_REFRESH, 1) == 0 ? 0 : errno;
}

bool PerfRings::has_news(uint32_t cpu) const {
  perf_event_mmap_page& ring = *rings_[cpu].memory;
  return std::atomic_ref(ring.data_head).load(std::memory_order_acquire) != ring.data_tail;
}

void PerfRings::drain(std::vector<PerfRecord>& records) {
  for (uint32_t cpu = 0; cpu < rings_.size(); ++cpu) {
    if (rings_[cpu].memory == nullptr) continue;
    perf_event_mmap_page& ring = *rings_[cpu].memory;
    const std::string_view data(reinterpret_cast<const char*>(&ring) + getpagesize(), ring_bytes_);
    const uint64_t head = std::atomic_ref(ring.data_head).load(std::memory_order_acquire);
    for (uint64_t next = ring.data_tail; next < head;) {
      std::string_view bytes = data.substr(next % ring_bytes_);
      const size_t size = Fields(bytes).take<perf_event_header>().size;
      if (size > bytes.size()) {
        bytes = joined_.assign(bytes).append(data.substr(0, size - bytes.size()));
      }
      if (auto record = parse(bytes.substr(0, size), cpu, is_main_)) {
        records.push_back(std::move(*record));
      }
      next += size;
    }
    std::atomic_ref(ring.data_tail).store(head, std::memory_order_release);
  }
}

void PerfRings::add_descriptors(std::vector<pollfd>& descriptors) const {
  for (const Ring& ring : rings_) {
    if (ring.memory != nullptr) descriptors.push_back({ring.descriptor, POLLIN});
  }
}

}  // namespace waveprof::launch
