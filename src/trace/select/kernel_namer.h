#pragma once

#include "formats/amd/vocabulary.h"
#include "formats/importer.h"
#include "trace/names.h"
#include "trace/select/selection.h"

namespace waveprof::trace {

// A rule for Filter: keeps every row, and names kernels as the selection says.
class KernelNamer {
 public:
  KernelNamer(const Selection& selection, Catalog& catalog)
      : selection_(selection), catalog_(catalog) {}

  bool keep(const auto& /*row*/) const { return true; }

  bool keep(Kernel& kernel) {
    const StringId mangled = catalog_[kernel.symbol].mangled_name;
    if (selection_.rename_kernels && is_set(kernel.range)) {
      kernel.name = catalog_[kernel.range].name;
    } else if (selection_.truncate_kernels) {
      StringId& known = truncated_[index_of(kernel.name)];
      if (!is_set(known)) known = catalog_.intern(truncated_name(catalog_[kernel.name]));
      kernel.name = known;
    } else if (selection_.mangled_kernels && is_set(mangled)) {
      kernel.name = mangled;
    }
    return true;
  }

 private:
  const Selection& selection_;
  Catalog& catalog_;
  NumberMap<StringId> truncated_;
};

}  // namespace waveprof::trace
