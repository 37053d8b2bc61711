// What we ask of the program's own HIP. Each gives nothing if HIP does not say.
#pragma once

#include <cstdint>
#include <optional>

namespace waveprof::rocm {

inline constexpr char kHipLibrary[] = "libamdhip64.so";

void* find_hip_function(const char* name);
bool is_hip_before_7();

// The SDK reports these calls like the program's, and our callbacks must pass them over.
bool is_own_hip_call();

// Mangled. The first takes the host's function, and the second a module's.
const char* name_of_host_function(const void* function, const void* stream);
const char* name_of_module_function(const void* function);

// These are of the calling thread.
bool was_out_of_memory();
std::optional<int> current_gpu();
std::optional<uint64_t> free_bytes();

}  // namespace waveprof::rocm
