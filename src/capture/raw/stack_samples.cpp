#include "capture/raw/stack_samples.h"

#include <algorithm>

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

void StackSamples::add_sample(const Record& record, model::ThreadId thread) {
  constexpr size_t kFixedWords = sizeof(StackSample) / 8;
  const auto sample = record.as<StackSample>();
  const Words frames = record.payload.subspan(std::min(kFixedWords, record.payload.size()));
  // Successive samples share most of their outer frames.
  model::StackId stack{};
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const uint64_t frame = frames[frames.size() - 1 - depth];
    const Module* module = (frame & kNamedFrameBit) == 0 ? module_at(frame, sample.ticks) : nullptr;
    if (depth == last_path_.size() || last_path_[depth].frame != frame ||
        last_path_[depth].module != module) {
      for (const model::FrameId id : frames_at(frame, module))
        stack = context_.catalog.add(model::Stack{stack, id});
      last_path_.resize(depth);
      last_path_.push_back({frame, module, stack});
    }
    stack = last_path_[depth].stack;
  }
  context_.events.add(model::Sample{.time = context_.time_of_ticks(sample.ticks),
                                    .period = sample.period,
                                    .thread = thread,
                                    .stack = stack,
                                    .count = std::max<uint32_t>(record.header.argument, 1),
                                    .event = context_.ids.string(model::index_of(sample.event))});
}

}  // namespace waveprof::capture
