// Charges each sample to the innermost frame that is in the experiment's scope.
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "agent/agent.h"
#include "agent/causal/delays.h"
#include "agent/causal/thread_sampler.h"
#include "agent/guards.h"
#include "base/variables.h"

namespace waveprof::agent::causal {
namespace {

using Board = capture::CausalBoard;

constinit uint64_t process_number = 0;

// The frames that may decide a sample, innermost first. It waits here until the launcher has
// resolved them, so that code which runs for the first time is not charged less.
struct Undecided {
  std::array<uint32_t, 7> sites;
  uint32_t count;
  uint64_t cpu_ns;
};
WAVEPROF_THREAD_LOCAL std::array<Undecided, 16> undecided = {};

Board::Site* site_at(uint64_t address) {
  constexpr int kMaxProbes = 64;
  const uint64_t key = process_number << Board::kAddressBits | address;
  uint32_t index = key * 0x9e3779b97f4a7c15 >> 32;
  for (int probe = 0; probe < kMaxProbes; ++probe, ++index) {
    Board::Site& site = board->sites[index %= Board::kMaxSites];
    uint64_t holder = site.key;
    if (holder == 0 && site.key.compare_exchange_strong(holder, key)) {
      board->added_sites[board->site_count++] = index + 1;
      return &site;
    }
    if (holder == key) return &site;
  }
  ++board->overflows;
  return nullptr;
}

Undecided candidates_in(std::span<const binary::NativeFrame> frames, uint64_t cpu_ns) {
  Undecided sample{.cpu_ns = cpu_ns};
  for (const binary::NativeFrame& frame : frames) {
    if (frame.in_waveprof || frame.address >> Board::kAddressBits != 0) continue;
    const Board::Site* site = site_at(frame.address);
    const uint32_t location = site != nullptr ? site->location.load() : Board::kOutOfScope;
    if (location == Board::kOutOfScope) continue;
    if (sample.count < sample.sites.size()) sample.sites[sample.count++] = site - board->sites;
    if (location != Board::kUnresolved) break;
  }
  return sample;
}

void charge(Board::Site& site, uint64_t cpu_ns) {
  ++site.samples;
  board->latest_location = site.location.load();
  const Board::Selection selection = board->selection;
  if (selection.location != site.location || nanoseconds() > board->selected_until) return;
  board->selected_ns += cpu_ns;
  delay_others(cpu_ns * selection.percent / 100);
}

// Empties the sample, unless it has to wait on.
void decide(Undecided& sample) {
  for (uint32_t index = 0; index < sample.count; ++index) {
    Board::Site& site = board->sites[sample.sites[index]];
    const uint32_t location = site.location;
    if (location == Board::kUnresolved) return;
    if (location == Board::kOutOfScope) continue;
    charge(site, sample.cpu_ns);
    break;
  }
  sample.count = 0;
}

void on_sample(std::span<const binary::NativeFrame> frames, uint64_t cpu_ns) {
  if (board == nullptr) return;
  Undecided sample = candidates_in(frames, cpu_ns);
  decide(sample);
  for (Undecided& earlier : undecided) {
    decide(earlier);
    if (earlier.count == 0) std::swap(earlier, sample);
  }
  catch_up();
}

Board* map_board() {
  const char* path = setting(variable::kCausalBoard);
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (file >= 0) close(file);
  if (memory != MAP_FAILED) return static_cast<Board*>(memory);
  warn("this process takes no part in the experiments, which are run on one machine");
  return nullptr;
}

class Participant final : public Listener {
 public:
  void started() override {
    board = map_board();
    join();
    prepare_sampling(on_sample);
    start_sampling_thread();
  }

  void forked() override {
    join();
    restart_sampling_after_fork();
  }

  void thread_started() override {
    waive_delays();
    start_sampling_thread();
  }

  void thread_ending() override {
    stop_sampling_thread();
    catch_up();
  }

  void stopping() override { catch_up(); }

 private:
  static void join() {
    if (board == nullptr) return;
    process_number = ++board->process_count;
    if (process_number < Board::kMaxProcesses) {
      board->pids[process_number] = getpid();
    } else {
      ++board->overflows;
      board = nullptr;
    }
    undecided = {};
    waive_delays();
  }
};

constinit Participant participant;

[[gnu::constructor]] void join_experiments() {
  const KeptErrno kept;
  add_listener(participant);
}

}  // namespace
}  // namespace waveprof::agent::causal
