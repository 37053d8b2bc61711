#include "launch/gpu_sampling/sampler_process.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/variables.h"
#include "capture/clock.h"
#include "capture/notice_board.h"
#include "launch/gpu/vendor_library.h"
#include "launch/gpu_sampling/burst_schedule.h"
#include "launch/gpu_sampling/sample_series.h"
#include "launch/host/sampler.h"
#include "launch/observer.h"

namespace waveprof::launch {
namespace {

using model::Time;

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kLookWhilePausedNs = 2'000'000;

void tell_launcher(std::string_view text) {
  send(kSamplersSocket, text.data(), text.size(), MSG_NOSIGNAL);
}

// False once the launcher has shut the socket, or is gone.
bool is_wanted_until(Time time) {
  pollfd socket{kSamplersSocket, POLLIN, 0};
  wait_until(time, {&socket, 1});
  return socket.revents == 0;
}

// The program wrote this, so it may be anything.
capture::UsedGpu checked(capture::UsedGpu gpu) {
  gpu.uuid[sizeof gpu.uuid - 1] = gpu.library[sizeof gpu.library - 1] = '\0';
  if (!is_of_this_user_or_root(gpu.library)) gpu.library[0] = '\0';
  return gpu;
}

std::unique_ptr<CounterSource> open_source(const capture::UsedGpu& gpu, uint64_t interval_ns) {
  unsetenv(variable::kCudaInjection);
  unsetenv(variable::kRocmToolLibraries);
  if (gpu.vendor == model::Vendor::kAmd) {
    if (*gpu.uuid != '\0') setenv(variable::kRocrVisibleDevices, gpu.uuid, 1);
    return make_amd_counter_source(gpu, interval_ns);
  }
  setenv(variable::kCudaVisibleDevices, gpu.uuid, 1);
  if (*gpu.library != '\0') setenv(variable::kCuptiLibrary, gpu.library, 1);
  return make_nvidia_counter_source(interval_ns);
}

class Sampler {
 public:
  Sampler(const SamplerOrder& order, capture::NoticeBoard& board, const capture::UsedGpu& gpu,
          CounterSource& source, Observer& part)
      : order_(order),
        board_(board),
        source_(source),
        part_(part),
        series_(part, gpu, source.quantities) {}

  void run() {
    BurstSchedule schedule(order_.launched);
    for (Time next = 0; is_wanted_until(next);) {
      if (!board_.collecting) {
        if (order_.interval_ns != 0) rest();
        next = capture::nanoseconds() + kLookWhilePausedNs;
      } else if (order_.interval_ns != 0) {
        sample(std::clamp(kSecond / 20 / source_.interval_ns, uint64_t{1}, kMostSamplesAtOnce));
        keep(false);
      } else {
        sample(schedule.next_samples());
        next = schedule.after_burst(rest(), board_.sampling.samplers);
      }
      part_.flush_if_due();
    }
    rest();
  }

 private:
  static constexpr uint64_t kMostSamplesAtOnce = 500;

  // The program may be waiting for the first sample.
  void sample(uint64_t count) {
    is_sampling_ = true;
    source_.sample(capture::nanoseconds() + count * source_.interval_ns, [this](Time time) {
      board_.sampling.slots[order_.slot].state = capture::SamplingBoard::State::kAnswered;
      return is_wanted_until(time);
    });
  }

  uint64_t rest() {
    if (!std::exchange(is_sampling_, false)) return 0;
    source_.rest();
    return keep(true);
  }

  // Returns in how many of the new samples the GPU worked.
  uint64_t keep(bool rests) {
    const std::vector<CounterSample> samples = source_.take();
    series_.add(samples, rests);
    const auto active = std::ranges::count_if(samples, [](const CounterSample& sample) {
      return sample.values.of(model::GpuQuantity::kActiveUnits) > 0;
    });
    if (active > 0) series_.add_clock_limits();
    return active;
  }

  const SamplerOrder& order_;
  capture::NoticeBoard& board_;
  CounterSource& source_;
  Observer& part_;
  SampleSeries series_;
  bool is_sampling_ = false;
};

void sample_into(const std::string& part_path) {
  SamplerOrder order{};
  void* memory = mmap(nullptr, sizeof(capture::NoticeBoard), PROT_READ | PROT_WRITE, MAP_SHARED,
                      kSamplersBoard, 0);
  if (memory == MAP_FAILED || recv(kSamplersSocket, &order, sizeof order, 0) != sizeof order) {
    fail("{} is for `waveprof record` to start", kGpuSamplerName);
  }
  auto& board = *static_cast<capture::NoticeBoard*>(memory);
  const capture::UsedGpu gpu = checked(board.sampling.slots[order.slot].gpu);
  // Where it must share a core with the program, as in a rank that is bound to one, it gives way.
  setpriority(PRIO_PROCESS, 0, PRIO_MAX);
  const std::unique_ptr<CounterSource> source = open_source(gpu, order.interval_ns);

  tell_launcher(kSamplerHasStarted);
  if (!is_wanted_until(0)) return;
  Observer part({}, {part_path, order.launch_id, order.pass});
  if (!source->note.empty()) part.catalog().add_note(source->note);
  try {
    Sampler(order, board, gpu, *source, part).run();
  } catch (const std::runtime_error& error) {
    part.catalog().add_note(fmt::format("sampling of the GPU's counters ended: {}", error.what()));
  }
  part.catalog().count_loss("gpu_counter_samples_dropped", source->dropped);
  part.finish();
  // Letting go of the GPU takes a while, for which the launcher need not wait.
  shutdown(kSamplersSocket, SHUT_WR);
}

}  // namespace

int run_gpu_sampler(const std::string& part_path) {
  try {
    sample_into(part_path);
  } catch (const std::runtime_error& error) {
    tell_launcher(error.what());
  }
  // The vendors' exit handlers have nothing to save.
  _exit(0);
}

}  // namespace waveprof::launch
