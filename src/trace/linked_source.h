#pragma once

#include "trace/names.h"
#include "trace/select/selection.h"
#include "trace/store.h"

namespace waveprof::trace {

// The way from a reader to everything else: it links the reader's rows, and selects among them.
// open() makes one for any paths. Use it directly only for a capture that is set up by hand.
class LinkedSource : public Source {
 public:
  // Some selections depend on the whole trace, which then waits in memory. With `may_reread`, the
  // reader is run a second time instead.
  explicit LinkedSource(Source& reader, Selection selection = {}, bool may_reread = false)
      : reader_(reader), selection_(std::move(selection)), may_reread_(may_reread) {}

  // Streams the rows, in as little memory as the input allows.
  void read(Catalog& catalog, Sink& sink) override;
  Store load();

 private:
  void read_selected(Catalog& catalog, Sink& sink);
  void read_part(Catalog& catalog, Sink& sink);

  Source& reader_;
  Selection selection_;
  bool may_reread_;
};

}  // namespace waveprof::trace
