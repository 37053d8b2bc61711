// Kinds of work that a program hands to well-known libraries. A line of the user's, such as
// `trainer.train()`, says little about what the host does there, and each kind has its own fix.
#pragma once

#include <string_view>

#include "model/catalog.h"

namespace waveprof::analysis {

struct Chore {
  std::string_view activity;  // goes on from "the host"
  std::string_view advice;
  // It need not be part of every step, and so can be why one step is slower than the others.
  bool is_occasional = false;
};

// By the Python frames within the user's innermost one. Null if none of them is known.
const Chore* chore_of(const model::Catalog& catalog, model::StackId stack);

}  // namespace waveprof::analysis
