// Replaces a raw part by a finished one in `folder`. On failure the raw part is still there.
#pragma once

#include <memory>
#include <string>

#include "capture/symbolizer.h"
#include "model/sink.h"

namespace waveprof::capture {

// Reads `raw` into the sink through the linker, which is in the folder above this one. A finished
// part stores its result, so that reading it needs no memory for linking.
using Linker = void (*)(model::Source& raw, model::Catalog& catalog, model::Sink& sink);

void finish_part(const std::string& head_path, const std::string& folder, Symbolizer& symbolizer,
                 Linker link);

void remove_raw_part(const std::string& stem);

// Does what finish_part() does on a thread of its own, which alone uses `symbolizer` until this is
// destroyed. It reports no failure: the part stays raw, for finish_part() to try again.
class BackgroundFinish {
 public:
  BackgroundFinish(std::string head_path, const std::string& folder, Symbolizer& symbolizer,
                   Linker link);
  ~BackgroundFinish();

  const std::string& head_path() const { return head_path_; }
  // Reads the finished part while it is being made, even if it cannot be saved. Call it once.
  void read(model::Catalog& catalog, model::Sink& sink, int64_t shift);

 private:
  struct State;

  std::string head_path_;
  std::unique_ptr<State> state_;
};

}  // namespace waveprof::capture
