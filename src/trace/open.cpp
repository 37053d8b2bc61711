#include "trace/open.h"

namespace waveprof::trace {

void Recording::read(Catalog& catalog, Sink& sink) {
  LinkedSource(inputs_, selection_).read(catalog, sink);
}

Store Recording::load() {
  return LinkedSource(inputs_, selection_).load();
}

Recording open(const std::vector<std::string>& paths, Selection selection) {
  return {Inputs(paths), std::move(selection)};
}

}  // namespace waveprof::trace
