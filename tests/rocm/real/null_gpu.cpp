#include "null_gpu.h"

#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>
#include <map>
#include <mutex>
#include <thread>

namespace null_gpu {
namespace {

constexpr uint64_t kKernelNanoseconds = 200'000;  // KERNEL_NS in null_machine.py
constexpr uint64_t kLargestCopy = 4096;
constexpr auto kPollingPeriod = std::chrono::microseconds(100);

// Every kind of packet has its header first and its completion signal last.
union Packet {
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t value_barrier;
};

template <typename T>
T& at(uint64_t address) {
  return *reinterpret_cast<T*>(address);
}

int64_t value_of(hsa_signal_t signal) {
  return at<amd_signal_t>(signal.handle).value;
}

bool is_met(const hsa_amd_barrier_value_packet_t& barrier) {
  if (barrier.signal.handle == 0) return true;
  const int64_t value = value_of(barrier.signal) & barrier.mask;
  switch (barrier.cond) {
    case HSA_SIGNAL_CONDITION_EQ:
      return value == barrier.value;
    case HSA_SIGNAL_CONDITION_NE:
      return value != barrier.value;
    case HSA_SIGNAL_CONDITION_LT:
      return value < barrier.value;
    default:
      return value >= barrier.value;
  }
}

bool has_finished(const Packet& packet, uint8_t type, uint64_t start) {
  const auto is_pending = [](hsa_signal_t signal) { return signal.handle && value_of(signal); };
  const auto is_done = [](hsa_signal_t signal) { return signal.handle && !value_of(signal); };
  switch (type) {
    case HSA_PACKET_TYPE_KERNEL_DISPATCH:
      return now() >= start + kKernelNanoseconds;
    case HSA_PACKET_TYPE_BARRIER_AND:
      return std::ranges::none_of(packet.barrier.dep_signal, is_pending);
    case HSA_PACKET_TYPE_BARRIER_OR:
      return std::ranges::any_of(packet.barrier.dep_signal, is_done);
    default:
      // The rest are commands, such as those that read counters. So counters always read 0.
      return packet.value_barrier.header.AmdFormat != HSA_AMD_PACKET_TYPE_BARRIER_VALUE ||
             is_met(packet.value_barrier);
  }
}

// Memory that the host cannot reach is left alone.
void copy_if_possible(void* destination, uint64_t source, size_t bytes) {
  const iovec to{destination, bytes};
  const iovec from{reinterpret_cast<void*>(source), bytes};
  process_vm_readv(getpid(), &to, 1, &from, 1, 0);
}

// HSA sets up PC sampling with its copy kernel, and reads the result back. So that one kernel is
// carried out, for small sizes. Its arguments give it away: they are five pairs of source and
// destination, all the same distance apart, from the start of the copy to its end.
void carry_out_small_copy(const hsa_kernel_dispatch_packet_t& dispatch) {
  struct Pair {
    uint64_t source;
    uint64_t destination;
  };
  std::array<Pair, 5> pairs{};
  copy_if_possible(&pairs, reinterpret_cast<uint64_t>(dispatch.kernarg_address), sizeof pairs);
  const Pair start = pairs.front();
  const auto is_in_step = [&](Pair pair) {
    return pair.source - start.source == pair.destination - start.destination;
  };
  const uint64_t bytes = pairs.back().source - start.source;
  if (bytes > kLargestCopy || !std::ranges::all_of(pairs, is_in_step)) return;
  copy_if_possible(reinterpret_cast<void*>(start.destination), start.source, bytes);
}

void complete(hsa_signal_t handle, uint64_t start) {
  if (handle.handle == 0) return;
  auto& signal = at<amd_signal_t>(handle.handle);
  signal.start_ts = start;
  signal.end_ts = now();
  // The program may destroy the signal as soon as it has changed.
  const uint32_t event = signal.event_mailbox_ptr != 0 ? signal.event_id : 0;
  __atomic_sub_fetch(&signal.value, 1, __ATOMIC_SEQ_CST);
  if (event != 0) interrupt(event);
}

class Queue {
 public:
  explicit Queue(const Ring& ring) : ring_(ring) {}

  // Finishes the first packet, if there is one and it can be finished now.
  bool advance() {
    const std::atomic_ref read(at<uint64_t>(ring_.read_index_address));
    if (read >= std::atomic_ref(at<uint64_t>(ring_.write_index_address))) return false;
    auto& packet = at<Packet>(ring_.address + read * sizeof(Packet) % ring_.bytes);
    const std::atomic_ref header(packet.dispatch.header);
    const auto type = static_cast<uint8_t>(header);
    if (type == HSA_PACKET_TYPE_INVALID) return false;  // still being written
    if (start_ == 0) start_ = now();
    if (!has_finished(packet, type, start_)) return false;
    if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) carry_out_small_copy(packet.dispatch);

    const hsa_signal_t signal = packet.dispatch.completion_signal;
    header = HSA_PACKET_TYPE_INVALID;
    ++read;
    complete(signal, start_);
    start_ = 0;
    return true;
  }

 private:
  Ring ring_;
  uint64_t start_ = 0;  // of the first packet
};

// One thread serves the queues of all GPUs.
struct Processor {
  std::mutex mutex;
  std::map<uint32_t, Queue> queues;
  uint32_t next_id = 0;

  Processor() { std::thread(&Processor::serve, this).detach(); }

  [[noreturn]] void serve() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), "null GPU");
    for (;;) {
      std::this_thread::sleep_for(kPollingPeriod);
      const std::lock_guard lock(mutex);
      for (auto& [id, queue] : queues) {
        while (queue.advance()) {
        }
      }
    }
  }
};

// Never destroyed: hardware goes on while a program exits.
Processor& processor() {
  static auto* const instance = new Processor;
  return *instance;
}

}  // namespace

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

uint32_t add_queue(const Ring& ring) {
  const std::lock_guard lock(processor().mutex);
  processor().queues.emplace(processor().next_id, ring);
  return processor().next_id++;
}

void remove_queue(uint32_t id) {
  const std::lock_guard lock(processor().mutex);
  processor().queues.erase(id);
}

}  // namespace null_gpu
