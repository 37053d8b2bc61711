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
  void add_generated_code(const Record& record);
  void add_sample(const Record& record, model::ThreadId thread);
  void add_wait(const Record& record, model::ThreadId thread);
  void add_standstill(const Record& record, model::ThreadId thread, model::ThreadId holder);
  // Of a record whose frames follow `fixed_bytes` of other things.
  model::StackId stack_of(const Record& record, size_t fixed_bytes, uint64_t ticks);

 private:
  // A step from a stack to one that is a sampled frame deeper.
  struct Step {
    uint64_t frame;
    const Module* module;
    model::StackId stack;
  };

  uint64_t with_generated_name(uint64_t frame, uint64_t ticks);
  const Module* module_at(uint64_t address, uint64_t ticks) const;
  const std::vector<model::FrameId>& frames_at(uint64_t frame, const Module* module);
  model::FrameId named_frame_of(uint64_t frame);

  RawContext& context_;
  Symbolizer& symbolizer_;
  std::multimap<uint64_t, Module> modules_;  // by start address
  uint64_t largest_module_ = 0;
  bool modules_overlap_ = false;
  std::map<const Module*, std::unordered_map<uint64_t, std::vector<model::FrameId>>> frames_;
  std::vector<GeneratedCode> generated_;
  std::multimap<uint64_t, size_t> generated_by_start_;
  uint64_t largest_generated_ = 0;
  std::unordered_map<uint64_t, std::map<uint64_t, uint64_t>> generated_at_;  // frames, by ticks
  std::vector<Step> last_path_;
};

}  // namespace waveprof::capture
