#include "analysis/user_code.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "base/text.h"
#include "model/waiting_libraries.h"

namespace waveprof::analysis {
namespace {

using Texts = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Texts prefixes) {
  return std::ranges::any_of(prefixes, [text](auto prefix) { return text.starts_with(prefix); });
}

std::string_view last_component(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

bool is_managed(const model::Frame& frame) {
  return (frame.flags & (model::Frame::kInterpreted | model::Frame::kGenerated)) != 0;
}

bool has_api_prefix(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0;
}

bool is_openmp_runtime(std::string_view module) {
  return model::waiting_library(module) == model::WaitingLibrary::kOpenMp;
}

bool is_in_openmp_runtime(const model::Catalog& catalog, model::StackId stack) {
  for (; is_set(stack); stack = catalog[stack].parent) {
    const std::string_view module = catalog[catalog[catalog[stack].frame].module];
    if (is_openmp_runtime(module)) return true;
    const bool is_c_library = module.empty() || starts_with_any(last_component(module),
                                                                {"libc.", "libpthread", "[vdso]"});
    if (!is_c_library) return false;
  }
  return false;
}

bool is_system_code(const model::Catalog& catalog, const model::Frame& frame) {
  const std::string_view file = catalog[frame.file];
  const std::string_view function = catalog[frame.function];
  if (is_managed(frame)) {
    return contains_any(file, {"-packages/", "/lib/python", "/node_modules/"}) ||
           starts_with_any(file, {"<", "node:"}) ||
           starts_with_any(function, {"java.", "jdk.", "sun.", "["});
  }
  const std::string_view module = catalog[frame.module];
  const bool is_system_library =
      starts_with_any(module, {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/"}) &&
      contains_any(module, {".so"});
  if (is_system_library || is_openmp_runtime(module) ||
      starts_with_any(last_component(module),
                      {"libc.", "libm.", "libstdc++", "libgcc", "ld-linux", "libcu", "libnv",
                       "libamdhip", "libhsa", "libwaveprof", "libjvm.", "libjli.", "["})) {
    return true;
  }
  // nvcc links CUDA's runtime into the program, rustc its standard library, and Go its scheduler.
  return (frame.line == 0 && has_api_prefix(function, "cuda")) ||
         starts_with_any(function, {"std::", "libcudart_static_", "<std::", "runtime.", "runtime/",
                                    "internal/", "["}) ||
         starts_with_any(file, {"/usr/include/", "/rustc/"});
}

}  // namespace waveprof::analysis
