// A MADE-UP kernel driver for the null GPU. It is preloaded, and answers the ioctls that AMD's
// libraries make on /dev/kfd and their few questions to libdrm. They themselves are unchanged.
//
// /dev/kfd and the render nodes are /dev/zero, so mapping "GPU memory" gives fresh host memory.
// HSA's own model interface would be shorter, but its clocks stand still, so no kernel has a time.

#include <libdrm/amdgpu.h>
#include <linux/kfd_ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdarg>
#include <map>
#include <mutex>
#include <span>

#include "null_gpu.h"

namespace {

// PC sampling is in AMD's own build of the driver, and not in Linux's header.
struct SamplingMethod {
  uint64_t interval;
  uint64_t shortest;
  uint64_t longest;
  uint64_t flags;
  uint32_t method;
  uint32_t unit;
};
struct SamplingRequest {
  SamplingMethod* methods;
  uint32_t method_count;
  uint32_t operation;
  uint32_t gpu_id;
  uint32_t trace_id;
  uint32_t flags;
  uint32_t version;
};
constexpr unsigned kSamplingRequest = 0x85;

// Host traps by the microsecond, and stochastic samples by the cycle, in powers of two.
constexpr SamplingMethod kSamplingMethods[] = {{0, 1, ~0ULL, 0, 1, 0}, {0, 256, 1U << 31, 1, 2, 1}};

// Accepts whatever is asked. No sample ever comes.
void answer(SamplingRequest& request) {
  constexpr uint32_t kQuery = 0;
  constexpr uint32_t kCreate = 1;
  if (request.operation == kCreate) request.trace_id = request.gpu_id;
  if (request.operation != kQuery) return;
  request.version = 1 << 16 | 5;
  if (request.method_count >= std::size(kSamplingMethods)) {
    std::copy(std::begin(kSamplingMethods), std::end(kSamplingMethods), request.methods);
  }
  request.method_count = std::size(kSamplingMethods);
}

// An event's age counts how often it was set. A waiter says which age it has already seen.
class Events {
 public:
  void create(kfd_ioctl_create_event_args& request) {
    const std::lock_guard lock(mutex_);
    request.event_id = ++last_id_;
    request.event_slot_index = last_id_ % KFD_SIGNAL_EVENT_LIMIT;
    request.event_page_offset = 1;  // anything but 0 gives the event a mailbox
  }

  void set(uint32_t id) {
    const std::lock_guard lock(mutex_);
    ++events_[id].age;
    changed_.notify_all();
  }

  void wait(kfd_ioctl_wait_events_args& request) {
    const std::span waits(reinterpret_cast<kfd_event_data*>(request.events_ptr),
                          request.num_events);
    const auto is_ready = [&] {
      size_t count = 0;
      for (const kfd_event_data& wait : waits) count += was_set(wait);
      return request.wait_for_all ? count == waits.size() : count > 0;
    };
    std::unique_lock lock(mutex_);
    const bool ready =
        changed_.wait_for(lock, std::chrono::milliseconds(request.timeout), is_ready);
    request.wait_result = ready ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
    for (kfd_event_data& wait : waits) {
      if (!ready || !was_set(wait)) continue;
      Event& event = events_[wait.event_id];
      wait.signal_event_data.last_event_age = event.age_at_last_wait = event.age;
    }
  }

 private:
  struct Event {
    uint64_t age = 1;
    uint64_t age_at_last_wait = 1;  // for waiters that name no age
  };

  bool was_set(const kfd_event_data& wait) {
    const Event& event = events_[wait.event_id];
    const uint64_t seen = wait.signal_event_data.last_event_age;
    return event.age != (seen != 0 ? seen : event.age_at_last_wait);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<uint32_t, Event> events_;
  uint32_t last_id_ = 0;
};

Events& events() {
  static auto* const instance = new Events;
  return *instance;
}

// The caller has room for every node of the topology. Node 0 is the CPU; node N is GPU id N.
void describe_address_spaces(kfd_ioctl_get_process_apertures_new_args& request) {
  auto* spaces =
      reinterpret_cast<kfd_process_device_apertures*>(request.kfd_process_device_apertures_ptr);
  --request.num_of_nodes;
  for (uint32_t index = 0; index < request.num_of_nodes; ++index) {
    spaces[index] = {.lds_base = 1ULL << 48,
                     .lds_limit = 1ULL << 48 | UINT32_MAX,
                     .scratch_base = 2ULL << 48,
                     .scratch_limit = 2ULL << 48 | UINT32_MAX,
                     .gpuvm_base = 1 << 16,
                     .gpuvm_limit = (1ULL << 47) - 1,
                     .gpu_id = index + 1};
  }
}

void create_queue(kfd_ioctl_create_queue_args& request) {
  request.queue_id = null_gpu::add_queue({.address = request.ring_base_address,
                                          .bytes = request.ring_size,
                                          .write_index_address = request.write_pointer_address,
                                          .read_index_address = request.read_pointer_address});
  request.doorbell_offset = 0;  // the GPU polls, and needs no doorbell
}

template <typename Request>
Request& as(void* request) {
  return *static_cast<Request*>(request);
}

// Requests are told apart by their numbers alone, because some have grown between releases.
bool answer(unsigned number, void* request) {
  switch (number) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
      as<kfd_ioctl_get_version_args>(request) = {.major_version = 1, .minor_version = 16};
      return true;
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
      describe_address_spaces(as<kfd_ioctl_get_process_apertures_new_args>(request));
      return true;
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): {
      auto& clocks = as<kfd_ioctl_get_clock_counters_args>(request);
      clocks.gpu_clock_counter = clocks.cpu_clock_counter = null_gpu::now();
      clocks.system_clock_counter = clocks.gpu_clock_counter;
      clocks.system_clock_freq = 1'000'000'000;
      return true;
    }
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU): {
      auto& allocation = as<kfd_ioctl_alloc_memory_of_gpu_args>(request);
      allocation.handle = allocation.va_addr;
      allocation.mmap_offset = 0;
      return true;
    }
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): {  // which has the same layout
      auto& mapping = as<kfd_ioctl_map_memory_to_gpu_args>(request);
      mapping.n_success = mapping.n_devices;
      return true;
    }
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
      as<kfd_ioctl_get_available_memory_args>(request).available = 16ULL << 30;
      return true;
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
      as<kfd_ioctl_set_xnack_mode_args>(request).xnack_enabled = 0;
      return true;
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
      create_queue(as<kfd_ioctl_create_queue_args>(request));
      return true;
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
      null_gpu::remove_queue(as<kfd_ioctl_destroy_queue_args>(request).queue_id);
      return true;
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
      events().create(as<kfd_ioctl_create_event_args>(request));
      return true;
    case _IOC_NR(AMDKFD_IOC_SET_EVENT):
      events().set(as<kfd_ioctl_set_event_args>(request).event_id);
      return true;
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
      events().wait(as<kfd_ioctl_wait_events_args>(request));
      return true;
    case kSamplingRequest:
      answer(as<SamplingRequest>(request));
      return true;
    // These need nothing done.
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
    case _IOC_NR(AMDKFD_IOC_DESTROY_EVENT):
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
    case _IOC_NR(AMDKFD_IOC_GET_TILE_CONFIG):
    case _IOC_NR(AMDKFD_IOC_RUNTIME_ENABLE):
    case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
    case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
    case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
      return true;
    default:
      return false;
  }
}

}  // namespace

void null_gpu::interrupt(uint32_t event) {
  events().set(event);
}

// A device's handle is a descriptor of its render node.
struct amdgpu_device {
  int descriptor;
};

extern "C" {

int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  // The console's requests have the same letter, but no size.
  if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE || _IOC_SIZE(request) == 0) {
    return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  }
  if (answer(_IOC_NR(request), argument)) return 0;
  errno = EINVAL;
  return -1;
}

int amdgpu_device_initialize(int descriptor, uint32_t* major, uint32_t* minor,
                             amdgpu_device_handle* device) {
  *major = 3;
  *minor = 64;
  *device = new amdgpu_device{dup(descriptor)};
  return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device) {
  close(device->descriptor);
  delete device;
  return 0;
}

int amdgpu_device_get_fd(amdgpu_device_handle device) {
  return device->descriptor;
}

const char* amdgpu_get_marketing_name(amdgpu_device_handle /*device*/) {
  return "Null GPU";
}

int amdgpu_query_gpu_info(amdgpu_device_handle /*device*/, amdgpu_gpu_info* info) {
  *info = {};
  info->gpu_counter_freq = 1'000'000;  // in kHz
  return 0;
}

}  // extern "C"
