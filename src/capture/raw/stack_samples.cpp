#include "capture/raw/stack_samples.h"

#include <algorithm>
#include <set>

namespace waveprof::capture {

void StackSamples::add_module(const Record& record) {
  auto module = record.as<Module>();
  if (module.end <= module.start) return;
  module.path = context_.ids.string(model::index_of(module.path));
  module.build_id = context_.ids.string(model::index_of(module.build_id));
  for (const auto& [start, other] : modules_) {
    if (module.start < other.end && start < module.end) modules_overlap_ = true;
  }
  largest_module_ = std::max(largest_module_, module.end - module.start);
  modules_.emplace(module.start, module);
}

void StackSamples::add_generated_code(const Record& record) {
  const auto code = record.as<GeneratedCode>();
  if (code.end <= code.start) return;
  largest_generated_ = std::max(largest_generated_, code.end - code.start);
  generated_by_start_.emplace(code.start, generated_.size());
  generated_.push_back(code);
}

// The name that the address had then. A name can be written later than its code first runs, so the
// earliest serves when none is old enough.
uint64_t StackSamples::with_generated_name(uint64_t frame, uint64_t ticks) {
  if (generated_.empty() || (frame & kNamedFrameBit) != 0) return frame;
  const auto [known, is_new] = generated_at_.try_emplace(frame);
  std::map<uint64_t, uint64_t>& names = known->second;
  if (is_new) {
    std::set<size_t> in_order;  // of two for the same time, the one that was written later counts
    for (auto entry = generated_by_start_.lower_bound(frame - std::min(frame, largest_generated_));
         entry != generated_by_start_.end() && entry->first <= frame; ++entry) {
      if (frame < generated_[entry->second].end) in_order.insert(entry->second);
    }
    for (const size_t index : in_order) names[generated_[index].ticks] = generated_[index].frame;
  }
  if (names.empty()) return frame;
  const auto later = names.upper_bound(ticks);
  return (later == names.begin() ? later : std::prev(later))->second;
}

// The one mapped there most recently. A sample can be a little older than the record of the module
// that it led the agent to find, so the earliest serves when none is old enough.
const Module* StackSamples::module_at(uint64_t address, uint64_t ticks) const {
  const Module* best = nullptr;
  const auto distance = [ticks](const Module& module) {
    return module.ticks <= ticks ? ticks - module.ticks : module.ticks;
  };
  for (auto entry = modules_.upper_bound(address); entry != modules_.begin();) {
    const Module& module = (--entry)->second;
    if (address < module.end && (best == nullptr || distance(module) < distance(*best)))
      best = &module;
    if (!modules_overlap_ || address - module.start > largest_module_) break;
  }
  return best;
}

model::FrameId StackSamples::named_frame_of(uint64_t frame) {
  const model::FrameId id{context_.ids.find(model::Table::kFrames, static_cast<uint32_t>(frame))};
  model::Frame named = context_.catalog[id];
  if (const uint32_t line = (frame & ~kNamedFrameBit) >> 32) named.line = line;
  return context_.catalog.add(named);
}

const std::vector<model::FrameId>& StackSamples::frames_at(uint64_t frame, const Module* module) {
  std::vector<model::FrameId>& frames = frames_[module][frame];
  if (!frames.empty()) return frames;
  model::Catalog& catalog = context_.catalog;
  if ((frame & kNamedFrameBit) != 0) {
    frames.push_back(named_frame_of(frame));
  } else if (module != nullptr) {
    symbolizer_.resolve(catalog[module->path], catalog[module->build_id], frame - module->bias,
                        catalog, frames);
  } else {
    frames.push_back(catalog.add(model::Frame{.function = catalog.intern("[unknown]")}));
  }
  return frames;
}

model::StackId StackSamples::stack_of(const Record& record, size_t fixed_bytes, uint64_t ticks) {
  const Words frames = record.payload.subspan(std::min(fixed_bytes / 8, record.payload.size()));
  // Successive samples share most of their outer frames.
  model::StackId stack{};
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const uint64_t frame = with_generated_name(frames[frames.size() - 1 - depth], ticks);
    const Module* module = (frame & kNamedFrameBit) == 0 ? module_at(frame, ticks) : nullptr;
    if (depth == last_path_.size() || last_path_[depth].frame != frame ||
        last_path_[depth].module != module) {
      for (const model::FrameId id : frames_at(frame, module))
        stack = context_.catalog.add(model::Stack{stack, id});
      last_path_.resize(depth);
      last_path_.push_back({frame, module, stack});
    }
    stack = last_path_[depth].stack;
  }
  return stack;
}

void StackSamples::add_wait(const Record& record, model::ThreadId thread) {
  const auto wait = record.as<WaitSample>();
  model::OffCpu row{.start = context_.time_of_ticks(wait.start),
                    .end = context_.time_of_ticks(wait.end),
                    .thread = thread,
                    .reason = model::OffCpu::Reason::kBlocked,
                    .stack = stack_of(record, sizeof wait, wait.start),
                    .cause = context_.ids.string(model::index_of(wait.cause)),
                    .unseen_ns = wait.unseen_ns};
  if (wait.holder_tid != 0) {
    model::Catalog& catalog = context_.catalog;
    row.holder = catalog.add(model::Thread{catalog[thread].process, wait.holder_tid});
  }
  context_.events.add(row);
}

void StackSamples::add_standstill(const Record& record, model::ThreadId thread,
                                  model::ThreadId holder) {
  constexpr size_t kHeaderWords = sizeof(StandstillHeader) / 8;
  const size_t fixed_bytes = sizeof(StandstillHeader) + record.header.argument;
  if (fixed_bytes > record.header.payload_bytes) {
    return context_.catalog.count_loss("unknown_records");
  }
  Record stored{record.header, record.payload.subspan(kHeaderWords)};
  stored.header.payload_bytes = record.header.argument;
  model::Standstill row;
  context_.load_row(stored, *model::find_schema(model::Table::kStandstills),
                    reinterpret_cast<std::byte*>(&row), thread);
  row.holder = holder;
  row.stack = stack_of(record, fixed_bytes, stored.as<model::Standstill>().end);
  context_.events.add(row);
}

void StackSamples::add_sample(const Record& record, model::ThreadId thread) {
  const auto sample = record.as<StackSample>();
  const model::StackId stack = stack_of(record, sizeof sample, sample.ticks);
  context_.events.add(model::Sample{.time = context_.time_of_ticks(sample.ticks),
                                    .period = sample.period,
                                    .thread = thread,
                                    .stack = stack,
                                    .count = std::max<uint32_t>(record.header.argument, 1),
                                    .event = context_.ids.string(model::index_of(sample.event))});
}

}  // namespace waveprof::capture
