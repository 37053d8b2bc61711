// Libraries in which a thread that runs is, most likely, spinning until something else happens.
#pragma once

#include <span>
#include <string_view>
#include <utility>

namespace waveprof::model {

enum class WaitingLibrary { kNone, kGpu, kCommunication, kOpenMp };

// `module` is a path.
inline WaitingLibrary waiting_library(std::string_view module) {
  using enum WaitingLibrary;
  constexpr std::pair<std::string_view, WaitingLibrary> kBeginnings[] = {
      {"libcuda.", kGpu},          {"libcudart", kGpu},        {"libamdhip", kGpu},
      {"libhsa-runtime", kGpu},    {"libmpi", kCommunication}, {"libnccl", kCommunication},
      {"librccl", kCommunication}, {"libgomp", kOpenMp},       {"libomp.", kOpenMp},
      {"libomp-", kOpenMp},        {"libiomp5", kOpenMp}};
  const std::string_view name = module.substr(module.rfind('/') + 1);
  for (const auto& [beginning, library] : kBeginnings) {
    if (name.starts_with(beginning)) return library;
  }
  return kNone;
}

// How many of a stack's innermost frames are the call into such a library and what that has called.
// `modules` are the frames' paths, innermost first. OpenMP's runtime also runs the program's code,
// so it counts only with nothing but the C library inside it.
inline size_t frames_in_wait(std::span<const std::string_view> modules) {
  size_t inside = 0;
  bool has_other_code = false;
  for (size_t index = 0; index < modules.size(); ++index) {
    const WaitingLibrary library = waiting_library(modules[index]);
    if (library == WaitingLibrary::kOpenMp && has_other_code) break;
    if (library != WaitingLibrary::kNone) inside = index + 1;
    has_other_code |= library != WaitingLibrary::kOpenMp &&
                      modules[index].find("/libc.") == std::string_view::npos;
  }
  return inside;
}

}  // namespace waveprof::model
