// Tells the user's own code from libraries and runtimes, which say less than their callers do.
#pragma once

#include <string>

#include "model/catalog.h"

namespace waveprof::analysis {

// Python, JavaScript, Java and the like, as opposed to the native code that runs them.
bool is_managed(const model::Frame& frame);
bool is_system_code(const model::Catalog& catalog, const model::Frame& frame);
// As "cudaMemcpy" has "cuda", and "cuda_helper" has not.
bool has_api_prefix(std::string_view name, std::string_view prefix);
// GCC's, LLVM's or Intel's, by its path.
bool is_openmp_runtime(std::string_view module);
// Whether the thread is in that runtime, or in what it calls of the C library. It mostly waits
// then.
bool is_in_openmp_runtime(const model::Catalog& catalog, model::StackId stack);

}  // namespace waveprof::analysis
