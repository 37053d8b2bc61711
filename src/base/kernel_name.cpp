#include "base/kernel_name.h"

#include "base/text.h"

namespace waveprof {

std::string readable_kernel_name(std::string_view name) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return demangle(name);
}

}  // namespace waveprof
