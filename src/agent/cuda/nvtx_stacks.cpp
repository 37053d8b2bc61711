#include "agent/cuda/nvtx_stacks.h"

#include <cstddef>

#include "agent/ranges.h"

namespace waveprof::cuda {
namespace {

struct OpenRange {
  const void* domain;
  int level;  // on the agent's stack
  int level_in_domain;
};

// As many as the agent records. It has no destructor, since later ones may still use ranges.
constexpr size_t kMostOpen = 1024;
thread_local struct {
  OpenRange ranges[kMostOpen];
  size_t count;
  int beyond;
} stack;

OpenRange* innermost_of(const void* domain) {
  for (size_t index = stack.count; index-- > 0;) {
    if (stack.ranges[index].domain == domain) return &stack.ranges[index];
  }
  return nullptr;
}

}  // namespace

int push_in_domain(const void* domain, const char* name) {
  const int level = waveprof_range_push(name);
  if (stack.count == kMostOpen) {
    ++stack.beyond;
    return level;
  }
  const OpenRange* outer = innermost_of(domain);
  const int level_in_domain = outer != nullptr ? outer->level_in_domain + 1 : 0;
  stack.ranges[stack.count++] = {domain, level, level_in_domain};
  return level_in_domain;
}

int pop_in_domain(const void* domain) {
  if (stack.beyond > 0) {
    --stack.beyond;
    return waveprof_range_pop();
  }
  OpenRange* range = innermost_of(domain);
  if (range == nullptr) return -1;
  const int level_in_domain = range->level_in_domain;
  waveprof_range_remove(range->level);
  for (--stack.count; range < stack.ranges + stack.count; ++range) {
    *range = range[1];
    --range->level;
  }
  return level_in_domain;
}

}  // namespace waveprof::cuda
