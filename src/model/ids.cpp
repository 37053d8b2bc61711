#include "model/ids.h"

#include <cstddef>

namespace waveprof::model {
namespace {

template <size_t kCount>
std::string_view name_in(const std::string_view (&names)[kCount], uint32_t index) {
  return index < kCount ? names[index] : "unknown";
}

}  // namespace

std::string_view name_of(Domain domain) {
  static constexpr std::string_view kNames[] = {
      "range",         "kokkos",      "function",     "python",   "operator", "cuda_runtime",
      "cuda_driver",   "hip_runtime", "hip_compiler", "hsa_core", "hsa_amd",  "hsa_image",
      "hsa_finalizer", "rccl",        "nccl",         "mpi",      "openmp",   "pthread",
      "rocdecode",     "rocjpeg",     "api"};
  return name_in(kNames, index_of(domain));
}

std::string_view name_of(CopyKind kind) {
  static constexpr std::string_view kNames[] = {"MEMORY_COPY_NONE",
                                                "MEMORY_COPY_HOST_TO_DEVICE",
                                                "MEMORY_COPY_DEVICE_TO_HOST",
                                                "MEMORY_COPY_DEVICE_TO_DEVICE",
                                                "MEMORY_COPY_HOST_TO_HOST",
                                                "MEMORY_COPY_PEER_TO_PEER",
                                                "MEMORY_SET"};
  return name_in(kNames, index_of(kind));
}

std::string_view name_of(MemoryKind kind) {
  static constexpr std::string_view kNames[] = {"unknown", "device",  "pageable", "pinned",
                                                "managed", "virtual", "scratch"};
  return name_in(kNames, index_of(kind));
}

}  // namespace waveprof::model
