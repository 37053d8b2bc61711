#pragma once

#include <vector>

#include "model/ids.h"

namespace waveprof::model {

// Grows `values` so that `id` is an index of it.
template <class T, class Id>
T& at_id(std::vector<T>& values, Id id) {
  if (index_of(id) >= values.size()) [[unlikely]]
    values.resize(index_of(id) + size_t{1});
  return values[index_of(id)];
}

}  // namespace waveprof::model
