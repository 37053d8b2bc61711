// The state that register writes in a stream build up: the next dispatch of each hardware queue,
// and the code objects that the profiler has announced through a user-data register.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "threadtrace/records.h"
#include "threadtrace/stream_header.h"

namespace waveprof::threadtrace {

struct Queue {
  uint8_t engine = 0;  // 0 or 1
  uint8_t pipe = 0;    // 0 to 3

  size_t index() const { return engine * 4 + pipe; }
};

struct RegisterWrite {
  Queue queue;
  uint16_t address = 0;
  uint32_t value = 0;
};

class Registers {
 public:
  // Compute registers have addresses below this; the others are user-data registers.
  static constexpr uint16_t kComputeCount = 0x80;
  static constexpr uint16_t kDispatchInitiator = 0x00;
  static constexpr uint16_t kAnnouncements = 0xc342;
  static constexpr uint16_t kClockReadings = 0xc343;

  struct LoadChange {
    uint64_t code_object_id;
    bool loaded;
  };

  void write_compute(RegisterWrite write);
  std::optional<LoadChange> write_announcement(RegisterWrite write);
  // gfx9 has no token for the constant-rate clock, so the profiler writes it in four parts.
  std::optional<uint64_t> write_clock_reading(uint32_t value);

  uint64_t entry_address(Queue queue) const;
  Dispatch dispatch(Queue queue, uint32_t initiator, const StreamHeader& header) const;
  std::optional<Pc> locate(uint64_t address) const;
  uint64_t realtime_hertz() const { return realtime_hertz_; }

  // Writes that bring a new stream to this state.
  std::vector<RegisterWrite> replay() const;

 private:
  enum Field : uint8_t { kTail, kSizeLow, kBaseLow, kBaseHigh, kSizeHigh, kIdLow, kIdHigh, kNone };

  struct Load {
    uint64_t id;
    uint64_t base;
    uint64_t size;
  };

  struct QueueState {
    std::array<uint32_t, kComputeCount> compute{};
    std::array<uint32_t, kNone> fields{};
    Field expected = kNone;
  };

  void read_announcement_header(QueueState& queue, uint32_t value);
  std::optional<LoadChange> apply_tail(const QueueState& queue, uint32_t tail);

  std::array<QueueState, 8> queues_;
  std::vector<Load> loads_;
  // Other profilers put their own words in these registers, and never this signature.
  bool saw_signature_ = false;
  std::vector<uint32_t> clock_parts_;
  uint64_t realtime_hertz_ = 0;
};

}  // namespace waveprof::threadtrace
