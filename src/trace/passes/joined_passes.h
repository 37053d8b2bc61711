#pragma once

#include <span>

#include "formats/input_format.h"
#include "trace/names.h"

namespace waveprof::trace {

// Whether these files may hold more than one pass, as far as can be told without reading them.
bool may_have_passes(std::span<const Input> files);

// Shows several passes as the one run of the program that they all repeat.
//
// That run is the pass with the most kernels. Each kernel gets the counters and PC samples of its
// matches in the other passes, and the mean of their durations. The rest of those passes is left
// out, except for kernels without a match and for kinds of event that only they recorded.
class JoinedPasses : public Source {
 public:
  explicit JoinedPasses(Source& reader) : reader_(reader) {}

  // Holds all rows until the input ends. They come out linked.
  void read(Catalog& catalog, Sink& sink) override;

 private:
  Source& reader_;
};

}  // namespace waveprof::trace
