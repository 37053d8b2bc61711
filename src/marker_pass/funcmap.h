// Gives labels their ids, and writes the `.sqtt_funcmap` section that names them.
#pragma once

#include <llvm/IR/Module.h>

#include <map>

#include "site.h"

namespace waveprof::marker_pass {

struct MarkerLayout {
  unsigned wave_size = 0;
  uint32_t clock_bits = 0;  // at the top of a marker
  uint32_t clock_shift = 0;
};

using Ids = std::map<Label, uint32_t>;

llvm::Expected<Ids> assign_ids(const Sites& sites, const MarkerLayout& layout);
void write_funcmap(llvm::Module& module, const Ids& ids, const MarkerLayout& layout);

}  // namespace waveprof::marker_pass
