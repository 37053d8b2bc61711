#include "threadtrace/shader_engine.h"

#include <algorithm>

namespace waveprof::threadtrace {
namespace {

using Phase = TracedWave::Phase;
using Landmark = TracedWave::Landmark;

EventType queue_event_type(uint32_t code) {
  switch (code) {
    case 0x07:
      return ROCPROF_TRACE_DECODER_EVENT_CS_PARTIAL_FLUSH;
    case 0x04:
    case 0x06:
    case 0x14:
    case 0x16:
      return ROCPROF_TRACE_DECODER_EVENT_CACHE_FLUSH;
    case 0x28:
      return ROCPROF_TRACE_DECODER_EVENT_BOTTOM_OF_PIPE_TS;
    case 0x36:
      return ROCPROF_TRACE_DECODER_EVENT_TT_FLUSH;
    default:
      return ROCPROF_TRACE_DECODER_EVENT_NONE;
  }
}

}  // namespace

ShaderEngine::ShaderEngine(const StreamHeader& header, Registers registers,
                           InstructionSource& source, Listener& listener,
                           const DecodeOptions& options)
    : header_(header),
      options_(options),
      registers_(std::move(registers)),
      listener_(listener),
      table_(source, header),
      walker_(table_, problems_, header, options.convention) {}

void ShaderEngine::write_compute(Moment at, RegisterWrite write) {
  registers_.write_compute(write);
  if (header_.generation == 9 && write.address == Registers::kDispatchInitiator) {
    dispatch(at, write.queue, write.value);
  }
}

void ShaderEngine::write_announcement(Moment at, RegisterWrite write) {
  const auto change = registers_.write_announcement(write);
  if (!change) return;
  last_located_ = {};
  event(at,
        change->loaded ? ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD
                       : ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_UNLOAD,
        change->code_object_id);
}

void ShaderEngine::dispatch(Moment at, Queue queue, uint32_t initiator) {
  if (bits(initiator, 0, 1) == 0) return;
  Dispatch record = registers_.dispatch(queue, initiator, header_);
  record.time = at.time;
  record.byte_offset = at.offset;
  record.entry_point = locate(registers_.entry_address(queue));
  listener_.on_dispatch(record);
}

void ShaderEngine::event(Moment at, EventType type, uint64_t payload) {
  listener_.on_event({.size = sizeof(Event),
                      .time = at.time,
                      .type = type,
                      .payload = {payload},
                      .byte_offset = at.offset});
}

void ShaderEngine::queue_event(Moment at, Queue queue, uint32_t code, bool bottom_of_pipe) {
  const EventType type = queue_event_type(code);
  if (type == ROCPROF_TRACE_DECODER_EVENT_NONE) return;
  const uint16_t flags = ROCPROF_TRACE_DECODER_EVENT_FLAGS_PER_PIPE |
                         (bottom_of_pipe ? ROCPROF_TRACE_DECODER_EVENT_FLAGS_BOP : 0);
  listener_.on_event(
      {sizeof(Event), at.time, type, queue.engine, queue.pipe, flags, {}, at.offset});
}

void ShaderEngine::lose_packets(Moment at) {
  problems_.add(Problem::Kind::kPacketsLost, at.offset,
                "the GPU dropped tokens that it could not write in time; trace fewer SIMDs or "
                "shader engines");
  event(at, ROCPROF_TRACE_DECODER_EVENT_PACKET_LOSS);
  distrust_waves();
}

void ShaderEngine::distrust_waves() {
  for (TracedWave& wave : traced_) {
    if (!wave.is_live()) continue;
    if (wave.landmarks.empty() || wave.landmarks.back().kind != Landmark::kLoss) {
      wave.landmarks.push_back({wave.steps.size(), Landmark::kLoss});
    }
  }
}

Pc ShaderEngine::locate(uint64_t address) {
  if (address == 0) return {};
  if (last_located_.first != address) {
    const std::optional<Pc> announced = registers_.locate(address);
    last_located_ = {address, announced ? *announced : table_.source().locate(address)};
  }
  return last_located_.second;
}

ShaderEngine::Resident& ShaderEngine::resident(Slot slot) {
  const size_t index = slot.within_engine();
  if (index >= residents_.size()) residents_.resize(index + 1);
  return residents_[index];
}

void ShaderEngine::report_occupancy(int64_t time, const WaveLaunch& launch, bool starts) {
  const Slot slot = launch.slot;
  saw_waves_ = true;
  listener_.on_occupancy({.pc = locate(resident(slot).entry),
                          .time = static_cast<uint64_t>(time),
                          .cu = slot.cu,
                          .simd = slot.simd,
                          .wave_id = slot.index,
                          .start = starts,
                          .me_id = launch.queue.engine,
                          .pipe_id = launch.queue.pipe,
                          .is_ext = launch.has_workgroup,
                          .workgroup_id = launch.workgroup});
}

void ShaderEngine::start_wave(Moment at, const WaveLaunch& launch) {
  const Slot slot = launch.slot;
  if (resident(slot).state == Resident::kRunning) {
    problems_.add(Problem::Kind::kCorrupt, at.offset,
                  "a wave starts in a slot whose last wave has not ended");
    report_occupancy(at.time, {slot}, false);
  }
  const uint64_t entry = registers_.entry_address(launch.queue);
  resident(slot) = {Resident::kRunning, entry};
  report_occupancy(at.time, launch, true);
  if (is_traced(slot)) open(traced(slot), at, launch, entry);
}

void ShaderEngine::end_wave(Moment at, Slot slot) {
  const Resident::State state = resident(slot).state;
  if (state == Resident::kFree) {
    problems_.add(Problem::Kind::kCorrupt, at.offset, "a wave ends that has not started");
  } else if (state == Resident::kNeverUsed) {
    report_occupancy(0, {slot}, true);  // it was running before the trace began
  }
  if (state == Resident::kRunning || state == Resident::kNeverUsed) {
    report_occupancy(at.time, {slot}, false);
  }
  resident(slot).state = Resident::kFree;

  if (!is_traced(slot) || !traced(slot).is_live()) return;
  TracedWave& wave = traced(slot);
  const bool was_running = wave.phase == Phase::kRunning;
  if (header_.generation == 9 && !was_running) return;  // it comes back with its context
  if (header_.generation > 9 && was_running && !wave.steps.empty()) {
    const int64_t begin = std::min(wave.steps.back().end(), at.time);
    wave.steps.push_back({begin, cycles(at.time - begin), 0, at.offset, kUnplaced,
                          Category::kMessage, kWaveEndOpcode});
  }
  wave.record.end = at.time;
  if (was_running) wave.phase = Phase::kEnded;
  const bool awaits_address = !wave.landmarks.empty() && wave.landmarks.back().is_awaited();
  if (!was_running || !awaits_address) close(wave, at.offset);
}

void ShaderEngine::save_wave(Moment at, Slot slot) {
  if (resident(slot).state == Resident::kRunning) report_occupancy(at.time, {slot}, false);
  resident(slot).state = Resident::kSaved;
}

void ShaderEngine::restore_wave(Moment at, const WaveLaunch& launch) {
  if (resident(launch.slot).state == Resident::kRunning) return;
  resident(launch.slot).state = Resident::kRunning;
  report_occupancy(at.time, launch, true);
}

void ShaderEngine::adopt(Moment at, Slot slot) {
  open(traced(slot), at, {slot}, 0);
}

void ShaderEngine::open(TracedWave& wave, Moment at, const WaveLaunch& launch, uint64_t entry) {
  if (wave.phase != Phase::kEmpty) close(wave, at.offset);
  wave.phase = Phase::kRunning;
  wave.unclassified = 0;
  wave.at_barrier = false;
  wave.ready_since = -1;
  wave.busy_until = at.time;
  wave.record = {.slot = launch.slot,
                 .queue = static_cast<uint8_t>(launch.queue.engine << 4 | launch.queue.pipe),
                 .workgroup = launch.workgroup,
                 .entry = locate(entry),
                 .begin = at.time};
  wave.trail.restart_at(kUnplaced);
  wave.trail.previous_end = at.time;
  if (entry != 0) wave.set_address(entry);
}

void ShaderEngine::close(TracedWave& wave, uint64_t offset) {
  while (!wave.steps.empty() && wave.steps.back().category == Category::kNone) {
    wave.steps.pop_back();
  }
  const bool has_steps = !wave.steps.empty() || !wave.trail.placed.empty();
  place_steps(wave, wave.steps.size());
  if (wave.phase == Phase::kEnded && has_steps) walker_.check_end(wave.trail, offset);
  if (wave.record.end == 0) {
    wave.record.end = has_steps ? wave.trail.placed.back().end() : wave.record.begin;
  }
  wave.record.end = std::max(wave.record.end, wave.record.begin);
  deliver(wave, wave.trail.placed.size());
  wave.landmarks.clear();
  wave.phase = Phase::kEmpty;
}

// Follows the wave from landmark to landmark.
void ShaderEngine::place_steps(TracedWave& wave, size_t count) {
  const std::span<Step> steps = wave.steps;
  auto landmark = wave.landmarks.begin();
  size_t done = 0;
  while (done < count) {
    for (; landmark != wave.landmarks.end() && landmark->step <= done; ++landmark) {
      if (landmark->kind == Landmark::kAddress) {
        wave.trail.restart_at(table_.first_traced(locate(landmark->address)));
      } else if (landmark->kind == Landmark::kLoss && !wave.trail.after_loss) {
        wave.trail.after_loss = true;
        wave.trail.matched = 0;
      }
    }
    const size_t limit =
        landmark == wave.landmarks.end() ? steps.size() : std::min(landmark->step, steps.size());
    done += walker_.follow(wave.trail, steps.subspan(done, limit - done),
                           std::min(limit, count) - done);
  }
  wave.steps.erase(wave.steps.begin(), wave.steps.begin() + done);
  wave.landmarks.erase(wave.landmarks.begin(), landmark);
  for (Landmark& later : wave.landmarks) later.step -= std::min(later.step, done);
}

void ShaderEngine::place_backlog(TracedWave& wave) {
  place_steps(wave, wave.steps.size() - kUnsettled);
  const size_t placed = wave.trail.placed.size();
  if (options_.waves != DecodeOptions::Waves::kInPieces || placed <= kUnsettled) return;
  // A mismatch after a loss takes back all steps since, so those are held for as long as possible.
  if (!wave.trail.after_loss || placed >= kMostHeldAfterLoss) deliver(wave, placed - kUnsettled);
}

void ShaderEngine::deliver(TracedWave& wave, size_t count) {
  std::vector<Step>& placed = wave.trail.placed;
  wave.record.steps = std::span(placed).first(count);
  listener_.on_wave(wave.record, table_);
  wave.record.is_first_piece = false;
  placed.erase(placed.begin(), placed.begin() + count);
}

StreamSummary ShaderEngine::finish(uint64_t stream_size, bool looks_cut) {
  StreamSummary summary{header_, registers_.realtime_hertz()};
  for (TracedWave& wave : traced_) {
    summary.cut_traced_wave |= wave.phase == Phase::kRunning;
    if (wave.phase != Phase::kEmpty) close(wave, stream_size);
  }
  const auto running = std::count_if(residents_.begin(), residents_.end(), [](const Resident& r) {
    return r.state == Resident::kRunning;
  });
  if (running > 0) {
    problems_.add(Problem::Kind::kTruncated, stream_size,
                  "the stream ends while {} {} running: the file is cut short, or the trace buffer "
                  "filled up (see --att-buffer-size)",
                  running, running == 1 ? "wave is" : "waves are");
  } else if (looks_cut) {
    problems_.add(Problem::Kind::kTruncated, stream_size, "the file is cut short");
  }
  summary.problems = problems_.in_stream_order();
  return summary;
}

}  // namespace waveprof::threadtrace
