// Calls into CUPTI and the CUDA driver, which are loaded at run time so that one build serves
// CUDA 12, CUDA 13 and machines with neither. The launcher uses this too.
#pragma once

#include <cuda.h>
#include <cupti_result.h>

#include <stdexcept>
#include <string>

namespace waveprof::cuda {

// Its message names the cause and, where there is one, the fix.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr char kNoCounterAccess[] =
    "this user may not read the GPU's counters. Run with CAP_SYS_ADMIN, or load the nvidia module "
    "with NVreg_RestrictProfilingToAdminUsers=0";

bool has_driver();
// Python's wheels rename the libraries that they bring, so this goes by a function's name. Null if
// no library has it.
void* loaded_library_with(const char* name);

// Both load the library on first use, and throw when it or the function is missing.
void* driver_function(const char* name);
void* cupti_function(const char* name);

// Makes cupti_function() give this function even after its symbol is changed. Null if it is
// missing.
void* keep_cupti_function(const char* name);

// The file that CUPTI was loaded from.
std::string cupti_path();
// As CUPTI_API_VERSION: 24 to 28 in CUDA 12.6 to 12.9, and from 130000 in CUDA 13.
uint32_t cupti_version();

// As nvidia-smi prints it.
std::string uuid_text(const CUuuid& uuid);

void check(CUresult result, const char* function);
void check(CUptiResult result, const char* function);

}  // namespace waveprof::cuda

// cuda.h renames functions with macros, so the name is expanded before it becomes text.
#define WAVEPROF_NAME_OF(function) #function
#define WAVEPROF_LOOK_UP(finder, function)                                             \
  [] {                                                                                 \
    static const auto found =                                                          \
        reinterpret_cast<decltype(&(function))>((finder)(WAVEPROF_NAME_OF(function))); \
    return found;                                                                      \
  }()

// TRY gives the function's result; CALL throws a Failure unless it is success.
#define DRIVER_TRY(function, ...) \
  WAVEPROF_LOOK_UP(&::waveprof::cuda::driver_function, function)(__VA_ARGS__)
#define CUPTI_TRY(function, ...) \
  WAVEPROF_LOOK_UP(&::waveprof::cuda::cupti_function, function)(__VA_ARGS__)
#define DRIVER_CALL(function, ...) \
  ::waveprof::cuda::check(DRIVER_TRY(function, __VA_ARGS__), #function)
#define CUPTI_CALL(function, ...) \
  ::waveprof::cuda::check(CUPTI_TRY(function, __VA_ARGS__), #function)

// Declares one of the profiler's parameter structs, which begin with their own size.
#define CUPTI_PARAMS(type, name, ...)             \
  type name {                                     \
    .structSize = type##_STRUCT_SIZE, __VA_ARGS__ \
  }
