#include "trace/linked_source.h"

namespace waveprof::trace {

void LinkedSource::read(Catalog& catalog, Sink& sink) {
  SelectedSource(reader_, selection_).read(catalog, sink);
}

Store LinkedSource::load() {
  Store store;
  read(store.catalog, store);
  return store;
}

}  // namespace waveprof::trace
