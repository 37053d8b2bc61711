#pragma once

#include <vector>

#include "analysis/hangs/holdup.h"

namespace waveprof::analysis {

// Threads, of any processes, that have the same stack and do the same.
struct StackGroup {
  Stances threads;
  model::StackId stack;
  // Others wait for it, or most threads of its kind are somewhere else.
  bool is_odd = false;
};

// The odd ones first, then those at work or waiting for something, and the idle ones last.
std::vector<StackGroup> group_stacks(const Cast& cast, std::span<const Holdup> holdups);

// Why stacks are missing, cut short or without names, where they are.
std::vector<std::string> notes_on_stacks(const Cast& cast);

}  // namespace waveprof::analysis
