#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "capture/raw/context.h"
#include "capture/symbolizer.h"

namespace waveprof::capture {

// Turns sampled addresses into named stacks, looking each address up once.
class StackSamples {
 public:
  StackSamples(RawContext& context, Symbolizer& symbolizer)
      : context_(context), symbolizer_(symbolizer) {}

  void add_module(const Record& record);
  void add_sample(const Record& record, model::ThreadId thread);

 private:
  // A step from a stack to one that is a sampled frame deeper.
  struct Step {
    uint64_t frame;
    const Module* module;
    model::StackId stack;
  };

  const Module* module_at(uint64_t address, uint64_t ticks) const;
  const std::vector<model::FrameId>& frames_at(uint64_t frame, const Module* module);
  model::FrameId named_frame_of(uint64_t frame);

  RawContext& context_;
  Symbolizer& symbolizer_;
  std::multimap<uint64_t, Module> modules_;  // by start address
  uint64_t largest_module_ = 0;
  bool modules_overlap_ = false;
  std::map<const Module*, std::unordered_map<uint64_t, std::vector<model::FrameId>>> frames_;
  std::vector<Step> last_path_;
};

}  // namespace waveprof::capture
