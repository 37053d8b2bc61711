#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/sink.h"

namespace waveprof {

// Says on stderr what was lost, for outputs that have no place for it.
inline void warn_of_losses(const model::Catalog& catalog) {
  for (const model::Loss& loss : catalog.losses()) warn("{}: {}", printable(loss.name), loss.count);
  for (const std::string& note : catalog.notes()) inform("{}", printable(note));
  if (!catalog.complete()) warn("the recording is incomplete");
}

}  // namespace waveprof
