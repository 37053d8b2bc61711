#include "threadtrace/registers.h"

#include <algorithm>

namespace waveprof::threadtrace {
namespace {

constexpr uint16_t kThreadsX = 0x07;
constexpr uint16_t kProgramLow = 0x0c;
constexpr uint16_t kPacketLow = 0x0e;
constexpr uint16_t kResources1 = 0x12;
constexpr uint16_t kResources2 = 0x13;

constexpr uint32_t kSignature = 0x434f5200;  // "\0ROC"
constexpr uint32_t kCodeObjectOpcode = 4;
constexpr uint32_t kClockOpcode = 5;
constexpr uint32_t kAgentOpcode = 6;
constexpr size_t kMostLoads = 1 << 16;

uint64_t join_halves(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

int dispatch_flags(uint32_t initiator, uint32_t resources2) {
  return static_cast<int>(bits(initiator, 10, 2) | bits(initiator, 14, 1) << 2 |
                          bits(resources2, 0, 1) << 3);
}

}  // namespace

void Registers::write_compute(RegisterWrite write) {
  if (write.address < kComputeCount)
    queues_[write.queue.index()].compute[write.address] = write.value;
}

std::optional<Registers::LoadChange> Registers::write_announcement(RegisterWrite write) {
  QueueState& queue = queues_[write.queue.index()];
  const Field field = std::exchange(queue.expected, kNone);
  if (field == kTail) return apply_tail(queue, write.value);
  if (field == kNone) {
    read_announcement_header(queue, write.value);
  } else {
    queue.fields[field] = write.value;
  }
  return std::nullopt;
}

// Code objects are accepted without the signature, which real streams often lack.
void Registers::read_announcement_header(QueueState& queue, uint32_t value) {
  const uint64_t opcode = bits(value, 0, 8);
  const uint64_t type = bits(value, 8, 4);
  const auto data = static_cast<uint32_t>(bits(value, 12, 20));
  saw_signature_ |= value == kSignature;
  if (opcode == kCodeObjectOpcode && data == 0 && type < kNone) {
    queue.expected = static_cast<Field>(type);
  } else if (opcode == kAgentOpcode && type == 0 && saw_signature_) {
    realtime_hertz_ = uint64_t{data} * 1000;
  }
}

std::optional<Registers::LoadChange> Registers::apply_tail(const QueueState& queue, uint32_t tail) {
  const auto& fields = queue.fields;
  const uint64_t short_id = bits(tail, 2, 30);
  const Load load{short_id != 0 ? short_id : join_halves(fields[kIdLow], fields[kIdHigh]),
                  join_halves(fields[kBaseLow], fields[kBaseHigh]),
                  join_halves(fields[kSizeLow], fields[kSizeHigh])};
  const bool was_loaded = std::erase_if(loads_, [&](const Load& l) { return l.id == load.id; }) > 0;
  const bool loaded =
      bits(tail, 0, 1) == 0 && load.id != 0 && load.size != 0 && loads_.size() < kMostLoads;
  if (loaded) loads_.push_back(load);
  if (loaded == was_loaded) return std::nullopt;
  return LoadChange{load.id, loaded};
}

// The parts are the opcode, the two halves of a first reading, and the low half again at the
// moment of the last write.
std::optional<uint64_t> Registers::write_clock_reading(uint32_t value) {
  if (!saw_signature_ || (clock_parts_.empty() && value != kClockOpcode)) return std::nullopt;
  clock_parts_.push_back(value);
  if (clock_parts_.size() < 4) return std::nullopt;
  const uint32_t since_first = value - clock_parts_[1];
  const uint64_t reading = join_halves(clock_parts_[1], clock_parts_[2]) + since_first;
  clock_parts_.clear();
  return reading;
}

uint64_t Registers::entry_address(Queue queue) const {
  const auto& compute = queues_[queue.index()].compute;
  return bits(join_halves(compute[kProgramLow], compute[kProgramLow + 1]) << 8, 0, 48);
}

Dispatch Registers::dispatch(Queue queue, uint32_t initiator, const StreamHeader& header) const {
  const auto& compute = queues_[queue.index()].compute;
  const uint32_t first = compute[kResources1];
  const uint32_t second = compute[kResources2];
  return {
      .size = sizeof(Dispatch),
      .me_id = queue.engine,
      .pipe_id = queue.pipe,
      .user_sgprs = static_cast<uint16_t>(bits(second, 1, 5)),
      .flags = dispatch_flags(initiator, second),
      .vgprs = static_cast<uint32_t>(8 * (bits(first, 0, 6) + 1)),
      .sgprs = header.generation == 9 ? static_cast<uint32_t>(16 * (bits(first, 7, 3) + 1)) : 128,
      .lds_size = static_cast<uint32_t>(bits(second, 15, 9) * header.lds_granule),
      .thread_dim_x = compute[kThreadsX],
      .thread_dim_y = compute[kThreadsX + 1],
      .thread_dim_z = compute[kThreadsX + 2],
      .dispatch_pkt_addr = join_halves(compute[kPacketLow], compute[kPacketLow + 1])};
}

std::optional<Pc> Registers::locate(uint64_t address) const {
  for (auto load = loads_.rbegin(); load != loads_.rend(); ++load) {
    if (address >= load->base && address - load->base < load->size) {
      return Pc{address - load->base, load->id};
    }
  }
  return std::nullopt;
}

std::vector<RegisterWrite> Registers::replay() const {
  std::vector<RegisterWrite> writes;
  const auto announce = [&](uint64_t value) {
    writes.push_back({{}, kAnnouncements, static_cast<uint32_t>(value)});
  };
  if (saw_signature_) announce(kSignature);
  if (realtime_hertz_ != 0) announce(realtime_hertz_ / 1000 << 12 | kAgentOpcode);
  for (const Load& load : loads_) {
    const std::pair<Field, uint64_t> fields[] = {
        {kIdLow, load.id},     {kIdHigh, load.id >> 32},
        {kBaseLow, load.base}, {kBaseHigh, load.base >> 32},
        {kSizeLow, load.size}, {kSizeHigh, load.size >> 32},
        {kTail, 0b10}};  // loaded before the trace began
    for (const auto& [field, value] : fields) {
      announce(field << 8 | kCodeObjectOpcode);
      announce(value);
    }
  }
  for (size_t index = 0; index < queues_.size(); ++index) {
    const Queue queue{static_cast<uint8_t>(index / 4), static_cast<uint8_t>(index % 4)};
    // The first register starts a dispatch, and gfx9 reports events as writes to the last.
    for (uint16_t address = 1; address < kComputeCount - 1; ++address) {
      const uint32_t value = queues_[index].compute[address];
      if (value != 0) writes.push_back({queue, address, value});
    }
  }
  return writes;
}

}  // namespace waveprof::threadtrace
