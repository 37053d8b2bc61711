// The Python calls that are open on one thread. Tracing can begin and end anywhere in a stack, and
// greenlets swap stacks, so a return closes the call with the same key, if there is one.
#pragma once

#include <cstdint>
#include <vector>

#include "agent/python/verdicts.h"

namespace waveprof::agent::python {

class OpenCalls {
 public:
  static OpenCalls& of_this_thread();
  static bool any_on_any_thread();

  bool empty() const { return calls_.empty(); }
  bool is_innermost(const void* key) const { return !empty() && calls_.back().key == key; }

  void enter(const void* key, const Verdict& verdict);
  void leave(const void* key);
  void leave_all() { leave_to(0); }
  // Calls are not recorded while the changes add up to more than 0.
  void mute(int change) { muted_ += change; }

 private:
  enum class Kind : uint32_t { kUnrecorded, kMuting, kInStream, kWithDetails };
  struct Call {
    const void* key;
    Kind kind;
    model::StringId name;
    model::StringId details;
    uint64_t start;
  };

  void leave_to(size_t count);

  std::vector<Call> calls_;
  int muted_ = 0;
  uint32_t depth_with_details_ = 0;
};

}  // namespace waveprof::agent::python
