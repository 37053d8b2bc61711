#include "trace/open.h"

#include "capture/capture.h"

namespace waveprof::trace {
namespace {

// A capture's rows take some 40 times its size in memory, and it is far quicker to walk its mapped
// files again than to hold them. Other formats are slow to parse, so their rows always wait.
bool is_worth_rereading(const Inputs& inputs) {
  constexpr uint64_t kLargestHeldBytes = 1 << 20;
  uint64_t bytes = 0;
  for (const Input& input : inputs.files()) {
    if (input.kind != Input::Kind::kCapture) return false;
    bytes += capture::Capture(input.path, nullptr).stored_bytes();
  }
  return bytes > kLargestHeldBytes;
}

}  // namespace

void Recording::read(Catalog& catalog, Sink& sink) {
  const bool may_reread = selection_.changes_anything() && is_worth_rereading(inputs_);
  LinkedSource(inputs_, selection_, may_reread).read(catalog, sink);
}

Store Recording::load() {
  Store store;
  read(store.catalog, store);
  return store;
}

Recording open(const std::vector<std::string>& paths, Selection selection) {
  return {Inputs(paths), std::move(selection)};
}

}  // namespace waveprof::trace
