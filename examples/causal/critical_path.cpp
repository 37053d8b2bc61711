// Two threads share each frame. A profile gives render() 41% of the time, yet speeding it up gains
// nothing; simulate() is on the critical path until it is 30% faster.
//
//   critical_path [FRAMES [SIMULATE_PERCENT [RENDER_PERCENT]]]
//
// The percentages really take that much work out, to check a prediction. It prints the
// milliseconds per frame.
#include <pthread.h>
#include <waveprof/causal.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace {

constexpr long kStepsPerPercent = 80'000;

long frames = 1000;
long render_percent = 100;
pthread_barrier_t frame_done;
volatile uint64_t world = 1;
volatile uint64_t picture = 1;

__attribute__((noinline)) void simulate(long steps) {
  uint64_t state = world;
  for (long step = 0; step < steps; ++step) state = state * state + 1;
  world = state;
}

__attribute__((noinline)) void render(long steps) {
  uint64_t state = picture;
  for (long step = 0; step < steps; ++step) state = state * state + 3;
  picture = state;
}

void* render_frames(void* /*unused*/) {
  for (long frame = 0; frame < frames; ++frame) {
    render(kStepsPerPercent * render_percent * 7 / 10);
    pthread_barrier_wait(&frame_done);
  }
  return nullptr;
}

double milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

}  // namespace

int main(int count, char** words) {
  const auto argument = [&](int index) { return std::strtol(words[index], nullptr, 10); };
  if (count > 1) frames = argument(1);
  const long simulate_percent = count > 2 ? 100 - argument(2) : 100;
  if (count > 3) render_percent -= argument(3);

  const double start = milliseconds();
  pthread_barrier_init(&frame_done, nullptr, 2);
  pthread_t renderer{};
  pthread_create(&renderer, nullptr, render_frames, nullptr);
  for (long frame = 0; frame < frames; ++frame) {
    WAVEPROF_BEGIN("simulation");
    simulate(kStepsPerPercent * simulate_percent);
    WAVEPROF_END("simulation");
    pthread_barrier_wait(&frame_done);
    WAVEPROF_PROGRESS("frame");
  }
  pthread_join(renderer, nullptr);
  std::printf("%.3f\n", (milliseconds() - start) / frames);
}
