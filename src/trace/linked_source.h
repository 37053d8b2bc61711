#pragma once

#include "trace/select/selection.h"
#include "trace/store.h"

namespace waveprof::trace {

// The way from a reader to everything else: it links the reader's rows, and selects among them.
// open() makes one for any paths. Use it directly only for a capture that is set up by hand.
class LinkedSource : public Source {
 public:
  explicit LinkedSource(Source& reader, Selection selection = {})
      : reader_(reader), selection_(std::move(selection)) {}

  // Streams the rows, in as little memory as the input allows.
  void read(Catalog& catalog, Sink& sink) override;
  Store load();

 private:
  Source& reader_;
  Selection selection_;
};

}  // namespace waveprof::trace
