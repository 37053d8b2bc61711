#pragma once

#include <string_view>

#include "base/error.h"
#include "capture/raw_layout.h"

namespace waveprof::capture {

// Unlike damage, this stops the whole capture from being read.
class LaterVersionError : public Error {
 public:
  using Error::Error;
};

inline void require_readable_version(std::string_view path, uint64_t version) {
  if (version <= kFormatVersion) return;
  throw LaterVersionError(fmt::format(
      "{} has capture format {}, and this waveprof reads up to {}; use a newer waveprof", path,
      version, kFormatVersion));
}

}  // namespace waveprof::capture
