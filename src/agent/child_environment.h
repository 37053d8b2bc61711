// Keeps what the launcher put in the environment from disturbing a program that is started.
//
// AddressSanitizer refuses to run behind a preloaded library. The launcher turns that check off in
// ASAN_OPTIONS, but a parent may set that anew. And the loader complains on stderr if it cannot use
// our libraries: in a 32-bit program, in a chroot, or for another user.
#pragma once

#include <alloca.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace waveprof::agent {

// It never allocates, as a child of vfork must not.
class ChildEnvironment {
 public:
  ChildEnvironment(const char* program, char* const* environment);

  auto pass_to(const auto& start_program) const {
    constexpr size_t kMostStackBytes = 16 << 10;
    if (mend_ == Mend::kNothing || bytes() > kMostStackBytes) return start_program(original_);
    return start_program(mended(alloca(bytes())));
  }

 private:
  enum class Mend { kNothing, kSanitizerOptions, kPreload };

  size_t bytes() const;
  char* const* mended(void* room) const;

  char* const* original_;
  std::span<char* const> entries_;
  Mend mend_ = Mend::kNothing;
  std::string_view entry_;  // the one to replace, or only its "NAME="
};

}  // namespace waveprof::agent
