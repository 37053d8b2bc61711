// Sums a stream's waves by instruction, as they are decoded.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "threadtrace/address_trace.h"
#include "threadtrace/markers.h"
#include "threadtrace/program.h"
#include "threadtrace/wait_tracker.h"

namespace waveprof::threadtrace {

// In cycles. Latency includes the stall; idle is the gap since the wave's last instruction.
struct Cost {
  uint64_t hits = 0;
  uint64_t latency = 0;
  uint64_t stall = 0;
  uint64_t idle = 0;

  Cost& operator+=(const Cost& other);
};

struct ScopeCost {
  uint64_t count = 0;
  uint64_t cycles = 0;
  uint64_t self_cycles = 0;
};

struct Totals {
  std::map<PcKey, Cost> costs;
  std::map<PcKey, std::map<PcKey, uint64_t>> waited_for;  // by wait, then by memory operation
  std::map<std::string, ScopeCost> scopes;
  std::map<std::pair<std::string, std::string>, AddressPattern> addresses;  // by name and source
  std::map<PcKey, uint64_t> waves_by_kernel;
  std::set<uint8_t> busy_cus;
  int64_t first_time = INT64_MAX;  // at which a wave started or ended, in cycles
  int64_t last_time = 0;
  uint64_t traced_waves = 0;
  uint64_t unplaced_steps = 0;

  Totals& operator+=(const Totals& other);
};

class Tally : public Listener {
 public:
  explicit Tally(Program& program);

  void on_wave(const Wave& wave, const InstructionTable& table) override;
  void on_occupancy(const Occupancy& occupancy) override;
  void on_shader_data(const ShaderData& data, uint64_t offset) override;
  void on_event(const Event& event) override;

  // Adds what went wrong with markers to `problems`.
  Totals finish(std::vector<Problem>& problems);

 private:
  struct WaveProgress {
    int64_t busy_until = 0;
    WaitTracker waits;
  };

  struct Link {
    InstructionId operation;
    uint64_t count;
  };

  void link(InstructionId wait, std::span<const InstructionId> operations);
  void add_scopes(const Markers& markers);
  void add_addresses(const Markers& markers);

  Totals totals_;
  MarkerReader markers_;
  std::vector<WaveProgress> waves_;
  // By InstructionId.
  std::vector<Cost> costs_;
  std::vector<Pc> pcs_;
  std::vector<std::vector<Link>> links_;
};

}  // namespace waveprof::threadtrace
