// Simulated GPU work, written as a collector writes it: the calls on the launching thread, and the
// kernels later, on another. usage: gpu-rows LAUNCHES
#include <pthread.h>

#include <cstdlib>

#include "agent/ranges.h"

using namespace waveprof;

namespace {

uint64_t launches = 0;
model::Time first_kernel = 0;

void launch(uint64_t correlation) {
  const uint64_t start = agent::ticks();
  agent::emit(model::Span{.start = start,
                          .end = agent::ticks(),
                          .correlation = correlation,
                          .name = agent::intern("simulatedLaunch"),
                          .domain = model::Domain::kOtherApi},
              agent::Clock::kTicks);
}

// Each runs for 1 us, and one starts every 4 us.
void* deliver_kernels(void* /*unused*/) {
  const auto device = agent::define(model::Device{.name = agent::intern("simulated GPU")});
  const auto symbol = agent::define(model::Symbol{.mangled_name = agent::intern("_Z4axpyPf")});
  for (uint64_t i = 0; i < 3 * launches; ++i) {
    const model::Time start = first_kernel + i * 4000;
    agent::emit(model::Kernel{.start = start,
                              .end = start + 1000,
                              .correlation = i + 1,
                              .symbol = symbol,
                              .device = device});
  }
  return nullptr;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  launches = std::strtoull(argv[1], nullptr, 10);
  first_kernel = agent::nanoseconds();
  uint64_t correlation = 0;
  waveprof_range_push("step");
  for (uint64_t i = 0; i < launches; ++i) {
    launch(++correlation);
    waveprof_range_push("inner");
    launch(++correlation);
    waveprof_range_pop();
  }
  waveprof_range_pop();
  const uint64_t detached = waveprof_range_start("detached");
  for (uint64_t i = 0; i < launches; ++i) launch(++correlation);
  waveprof_range_stop(detached);
  pthread_t thread{};
  pthread_create(&thread, nullptr, deliver_kernels, nullptr);
  pthread_join(thread, nullptr);
}
