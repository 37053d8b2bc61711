#pragma once

#include "model/ids.h"

namespace waveprof::agent {

struct OperatorName {
  model::StringId id;
  // It only makes a view, an empty tensor or a note, and so never has GPU work. These are most of
  // the operators that a model runs.
  bool is_view;
};

OperatorName operator_name(const char* name);

}  // namespace waveprof::agent
