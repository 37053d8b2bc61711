// What is the same on every chip: the waves of a shader engine, its registers, and the passing on
// of records. The token readers tell it what they find.
#pragma once

#include <array>
#include <vector>

#include "threadtrace/decoder.h"
#include "threadtrace/registers.h"
#include "threadtrace/traced_wave.h"

namespace waveprof::threadtrace {

// When and where a token is.
struct Moment {
  int64_t time;
  uint64_t offset;
};

struct WaveLaunch {
  Slot slot;
  Queue queue;
  bool has_workgroup = false;
  uint8_t workgroup = 0;
};

class ShaderEngine {
 public:
  ShaderEngine(const StreamHeader& header, Registers registers, InstructionSource& source,
               Listener& listener, const DecodeOptions& options);

  const StreamHeader& header() const { return header_; }
  Listener& listener() const { return listener_; }
  Registers& registers() { return registers_; }
  ProblemLog& problems() { return problems_; }
  bool wants_waves() const { return options_.waves != DecodeOptions::Waves::kNone; }
  bool saw_waves() const { return saw_waves_; }
  void report_progress(uint64_t offset) const {
    if (options_.on_progress) options_.on_progress(offset);
  }

  void write_compute(Moment at, RegisterWrite write);
  void write_announcement(Moment at, RegisterWrite write);
  void dispatch(Moment at, Queue queue, uint32_t initiator);
  void event(Moment at, EventType type, uint64_t payload = 0);
  void queue_event(Moment at, Queue queue, uint32_t code, bool bottom_of_pipe);
  void lose_packets(Moment at);
  // Tokens are missing or wrong here, so what any live wave does next is in doubt.
  void distrust_waves();

  void start_wave(Moment at, const WaveLaunch& launch);
  void end_wave(Moment at, Slot slot);
  // These only change occupancy.
  void save_wave(Moment at, Slot slot);
  void restore_wave(Moment at, const WaveLaunch& launch);

  bool is_traced(Slot slot) const {
    return wants_waves() && slot.cu == header_.target_cu &&
           (header_.simd_mask >> slot.simd & 1) != 0;
  }
  TracedWave& traced(Slot slot) { return traced_[slot.within_cu()]; }
  std::span<TracedWave> traced_waves() { return traced_; }
  // Takes up a wave whose start was not seen.
  void adopt(Moment at, Slot slot);
  // Readers call this after adding steps.
  void limit_backlog(TracedWave& wave) {
    if (wave.steps.size() >= kBacklog) [[unlikely]] {
      place_backlog(wave);
    }
  }

  StreamSummary finish(uint64_t stream_size, bool looks_cut);

 private:
  // The newest steps stay behind, as later tokens can still change them.
  static constexpr size_t kBacklog = 512;
  static constexpr size_t kUnsettled = 64;
  static constexpr size_t kMostHeldAfterLoss = 16384;

  struct Resident {
    enum State : uint8_t { kNeverUsed, kFree, kRunning, kSaved };
    State state = kNeverUsed;
    uint64_t entry = 0;
  };

  Resident& resident(Slot slot);
  Pc locate(uint64_t address);
  void report_occupancy(int64_t time, const WaveLaunch& launch, bool starts);
  void open(TracedWave& wave, Moment at, const WaveLaunch& launch, uint64_t entry);
  void close(TracedWave& wave, uint64_t offset);
  void place_steps(TracedWave& wave, size_t count);
  void place_backlog(TracedWave& wave);
  void deliver(TracedWave& wave, size_t count);

  StreamHeader header_;
  DecodeOptions options_;
  Registers registers_;
  Listener& listener_;
  ProblemLog problems_;
  InstructionTable table_;
  Walker walker_;
  std::vector<Resident> residents_;  // by Slot::within_engine()
  std::array<TracedWave, Slot::kPerCu> traced_;
  std::pair<uint64_t, Pc> last_located_{};
  bool saw_waves_ = false;
};

}  // namespace waveprof::threadtrace
