#include "launch/host/switch_events.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <ctime>

namespace waveprof::launch {
namespace {

// An unprivileged user may lock 516 kB for each CPU, in all processes together.
constexpr size_t kRingBytes = 256 << 10;
constexpr size_t kSmallestRingBytes = 16 << 10;

int open_event(uint32_t tid, int cpu) {
  perf_event_attr attributes{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof attributes, .config = PERF_COUNT_SW_DUMMY};
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attributes.sample_id_all = 1;
  attributes.context_switch = 1;
  attributes.task = 1;
  attributes.inherit = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_BOOTTIME;
  attributes.watermark = 1;  // at its default, half of the ring
  return syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

SwitchEvent::Kind kind_of_switch(uint16_t flags) {
  if ((flags & PERF_RECORD_MISC_SWITCH_OUT) == 0) return SwitchEvent::Kind::kRuns;
  return (flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? SwitchEvent::Kind::kPreempted
                                                            : SwitchEvent::Kind::kBlocks;
}

uint64_t drain_ring(perf_event_mmap_page& ring, std::vector<SwitchEvent>& events) {
  const auto* words = reinterpret_cast<const uint64_t*>(&ring) + ring.data_offset / 8;
  const auto word_at = [&](uint64_t position) {
    return words[(position & (ring.data_size - 1)) / 8];
  };
  const uint64_t head = std::atomic_ref(ring.data_head).load(std::memory_order_acquire);
  uint64_t lost = 0;
  for (uint64_t start = ring.data_tail; start < head;) {
    const auto header = std::bit_cast<perf_event_header>(word_at(start));
    const uint64_t end = start + header.size;
    // Every record ends with the thread and the time.
    SwitchEvent event{word_at(end - 8), std::bit_cast<Task>(word_at(end - 16))};
    if (header.type == PERF_RECORD_SWITCH) {
      event.kind = kind_of_switch(header.misc);
      events.push_back(event);
    } else if (header.type == PERF_RECORD_EXIT) {
      events.push_back({event.time, event.task, SwitchEvent::Kind::kEnds});
    } else if (header.type == PERF_RECORD_LOST) {
      lost += word_at(start + 16);
      events.push_back({event.time, event.task, SwitchEvent::Kind::kLost});
    }
    start = end;
  }
  std::atomic_ref(ring.data_tail).store(head, std::memory_order_release);
  return lost;
}

}  // namespace

SwitchEvents::~SwitchEvents() {
  for (const Ring& ring : rings_) {
    if (ring.memory != nullptr) munmap(ring.memory, ring.bytes);
  }
  for (const int descriptor : all_descriptors_) close(descriptor);
}

bool SwitchEvents::map(Ring& ring, int descriptor) {
  for (size_t data = kRingBytes; data >= kSmallestRingBytes; data /= 2) {
    const size_t bytes = getpagesize() + data;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) continue;
    ring = {descriptor, memory, bytes};
    return true;
  }
  return false;
}

int SwitchEvents::follow(uint32_t tid) {
  rings_.resize(sysconf(_SC_NPROCESSORS_CONF));
  for (size_t cpu = 0; cpu < rings_.size(); ++cpu) {
    const int descriptor = open_event(tid, static_cast<int>(cpu));
    if (descriptor < 0 && errno == ENODEV && cpu > 0) continue;  // offline
    if (descriptor < 0) return errno;
    all_descriptors_.push_back(descriptor);
    Ring& ring = rings_[cpu];
    const bool joined = ring.memory == nullptr
                            ? map(ring, descriptor)
                            : ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring.descriptor) == 0;
    if (!joined) return errno;
  }
  return 0;
}

uint64_t SwitchEvents::drain(std::vector<SwitchEvent>& events) {
  uint64_t lost = 0;
  for (Ring& ring : rings_) {
    if (ring.memory == nullptr) continue;
    pollfd state{ring.descriptor};
    ring.hung_up = poll(&state, 1, 0) > 0;
    lost += drain_ring(*static_cast<perf_event_mmap_page*>(ring.memory), events);
  }
  return lost;
}

std::vector<int> SwitchEvents::descriptors() const {
  std::vector<int> descriptors;
  for (const Ring& ring : rings_) {
    if (ring.memory != nullptr && !ring.hung_up) descriptors.push_back(ring.descriptor);
  }
  return descriptors;
}

}  // namespace waveprof::launch
