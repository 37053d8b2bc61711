#pragma once

#include <vector>

#include "model/ids.h"

namespace waveprof::model {

// Out of line, so that at_id() is small enough to be inlined into the loops over all events.
template <class T>
[[gnu::noinline, gnu::cold]] void grow_to(std::vector<T>& values, size_t size) {
  values.resize(size);
}

// Grows `values` so that `id` is an index of it.
template <class T, class Id>
inline T& at_id(std::vector<T>& values, Id id) {
  if (index_of(id) >= values.size()) grow_to(values, index_of(id) + size_t{1});
  return values[index_of(id)];
}

}  // namespace waveprof::model
