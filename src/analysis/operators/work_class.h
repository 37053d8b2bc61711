// The kinds of work that a GPU does for a model, and what a kernel's name tells of it.
#pragma once

#include <cstdint>
#include <string_view>

namespace waveprof::formats {
struct YamlEntry;
}

namespace waveprof::analysis {

enum class WorkClass : uint8_t {
  kOther,
  kGemm,
  kConvolution,
  kAttention,
  kNormalization,
  kSoftmax,
  kReduction,
  kElementwise,
  kFused,  // written by a compiler, out of the four before
  kEmbedding,
  kOptimizer,
  kCommunication,
  kCopy,
};

std::string_view name_of(WorkClass work_class);
WorkClass work_class_named(std::string_view name, const formats::YamlEntry& where);

constexpr bool multiplies_matrices(WorkClass work_class) {
  return work_class >= WorkClass::kGemm && work_class <= WorkClass::kAttention;
}

// metrics/operators/kernels.yaml explains these.
struct KernelTraits {
  WorkClass work_class = WorkClass::kOther;
  bool is_library = false;
  bool converts_layout = false;
  bool has_float32_matrices = false;
  bool has_tf32_matrices = false;
};

KernelTraits traits_of_kernel(std::string_view name);

}  // namespace waveprof::analysis
