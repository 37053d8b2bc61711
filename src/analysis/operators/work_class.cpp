#include "analysis/operators/work_class.h"

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/operators/data_files.h"
#include "base/kernel_name.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

constexpr std::string_view kClassNames[] = {
    "other",       "gemm",  "convolution", "attention", "normalization", "softmax", "reduction",
    "elementwise", "fused", "embedding",   "optimizer", "communication", "copy"};

class NameParts {
 public:
  explicit NameParts(const formats::YamlEntry& entry) {
    for (const std::string_view part : split(entry.text(), " ")) parts_.emplace_back(part);
  }

  bool any_in(std::string_view name) const {
    return std::ranges::any_of(parts_, [name](const std::string& part) {
      return name.find(part) != std::string_view::npos;
    });
  }

 private:
  std::vector<std::string> parts_;
};

struct KernelNames {
  explicit KernelNames(const formats::YamlEntry& file)
      : library(file["library"]),
        converts_layout(file["converts_layout"]),
        float32_matrices(file["float32_matrices"]),
        tf32_matrices(file["tf32_matrices"]) {
    for (const formats::YamlEntry& entry : file["classes"].map()) {
      classes.emplace_back(work_class_named(entry.key, entry), NameParts(entry));
    }
  }

  std::vector<std::pair<WorkClass, NameParts>> classes;
  NameParts library;
  NameParts converts_layout;
  NameParts float32_matrices;
  NameParts tf32_matrices;
};

}  // namespace

std::string_view name_of(WorkClass work_class) {
  return kClassNames[static_cast<size_t>(work_class)];
}

WorkClass work_class_named(std::string_view name, const formats::YamlEntry& where) {
  const auto* found = std::ranges::find(kClassNames, name);
  if (found == std::end(kClassNames)) where.reject("unknown class");
  return static_cast<WorkClass>(found - kClassNames);
}

KernelTraits traits_of_kernel(std::string_view full_name) {
  static const KernelNames known(read_data_file("operators/kernels.yaml"));
  // A user's kernel may well take a library's types.
  const std::string name = to_lower(without_signature(readable_kernel_name(full_name)));
  KernelTraits traits{.is_library = known.library.any_in(name.substr(0, name.find('<'))),
                      .converts_layout = known.converts_layout.any_in(name)};
  for (const auto& [work_class, parts] : known.classes) {
    if (!parts.any_in(name)) continue;
    traits.work_class = work_class;
    break;
  }
  // The plain "cutlass::Kernel" is how cuBLAS and cuDNN ship their instances of that library.
  traits.is_library |= name.starts_with("cutlass::kernel") && name.find("<cutlass_") != name.npos;
  if (traits.is_library && multiplies_matrices(traits.work_class)) {
    traits.has_tf32_matrices = known.tf32_matrices.any_in(name);
    traits.has_float32_matrices = !traits.has_tf32_matrices && known.float32_matrices.any_in(name);
  }
  return traits;
}

}  // namespace waveprof::analysis
