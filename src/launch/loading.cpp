#include "launch/loading.h"

#include <elf.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/elf_file.h"

namespace waveprof::launch {
namespace {

// The statuses with which glibc's loader ends a process.
constexpr int kLibraryIsTooOld = 1;
constexpr int kLibraryOrSymbolIsMissing = 127;

// The loader preloads nothing into such a program.
bool gains_privileges(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return (status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
         getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
}

bool takes_the_agent(const binary::ElfFile& file) {
  const binary::Segment* loader = file.find_segment(PT_INTERP);
  return loader != nullptr && contains(loader->bytes, "/ld-linux") && file.header().is_64_bit &&
         !gains_privileges(file.name());
}

}  // namespace

Loading judge_loading(int exit_status, const std::string& path) {
  if (exit_status != kLibraryIsTooOld && exit_status != kLibraryOrSymbolIsMissing) {
    return Loading::kWorked;
  }
  try {
    return takes_the_agent(binary::ElfFile(path)) ? Loading::kFailed : Loading::kWorked;
  } catch (const Error&) {
    // The file is unknown or a script. Many programs end with status 1, and few with 127.
    return exit_status == kLibraryIsTooOld ? Loading::kMayHaveFailed : Loading::kFailed;
  }
}

}  // namespace waveprof::launch
