#pragma once

#include <string_view>

namespace waveprof {

// Whose code a Python file is.
enum class PythonFile {
  kRuntime,    // PyTorch, Triton or Python itself: it says nothing about the model
  kGenerated,  // written by torch.compile
  kLibrary,    // installed, such as transformers
  kUser,
};

// PyTorch's traces cut the folder of packages off a path, so there a library's path is relative.
inline PythonFile classify_python_file(std::string_view path) {
  const auto has = [&path](std::string_view part) { return path.find(part) != path.npos; };
  if (has("torchinductor")) return PythonFile::kGenerated;
  constexpr std::string_view kPackages = "-packages/";
  const bool is_installed = has(kPackages);
  if (is_installed) path.remove_prefix(path.rfind(kPackages) + kPackages.size());
  if (path.starts_with('<')) {
    const bool was_typed = path == "<stdin>" || path.starts_with("<ipython");
    return was_typed ? PythonFile::kUser : PythonFile::kRuntime;
  }
  for (const std::string_view runtime : {"torch/", "triton/", "threading.py", "runpy.py",
                                         "contextlib.py", "functools.py", "multiprocessing/"}) {
    if (path.starts_with(runtime)) return PythonFile::kRuntime;
  }
  if (has("/lib/python")) return PythonFile::kRuntime;
  const bool is_in_package = has("/") && !path.starts_with('/') && !path.starts_with('.');
  return is_installed || is_in_package ? PythonFile::kLibrary : PythonFile::kUser;
}

// Whether this function of Inductor or Triton runs a kernel over and over, to choose its form.
inline bool is_kernel_tuner(std::string_view path, std::string_view function) {
  return (function == "bench" && path.ends_with("/triton_heuristics.py")) ||
         (function == "_bench" && path.ends_with("triton/runtime/autotuner.py"));
}

}  // namespace waveprof
