#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof {

// A kernel as people write it: demangled, and without the ".kd" by which AMD names its descriptor.
std::string readable_kernel_name(std::string_view name);

// "void scale<float>(float*)" gives "scale<float>". A name that is no C++ signature stays whole.
std::string without_signature(std::string_view name);

// The name of a kernel, function or range in at most `width` characters. What says least goes
// first: the signature, then namespaces, then words, each run of which becomes an ellipsis. A
// GEMM's tile, layout and alignment go last.
std::string shorten_name(std::string_view name, size_t width);
// The same for names that are shown together. Where two would look alike, the words in which they
// differ are kept, or else they are numbered.
std::vector<std::string> shorten_names(std::span<const std::string> names, size_t width);

}  // namespace waveprof
