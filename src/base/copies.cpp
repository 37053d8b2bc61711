#include "base/copies.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace waveprof {
namespace {

void find_among_equal_sizes(const std::vector<std::string>& paths,
                            std::map<std::string, std::string>& copies) {
  constexpr size_t kHeadBytes = 64 << 10;
  std::map<size_t, std::vector<std::string>> originals_by_head;
  for (const std::string& path : paths) {
    try {
      const MappedFile file(path);
      std::vector<std::string>& alike =
          originals_by_head[std::hash<std::string_view>()(file.bytes().substr(0, kHeadBytes))];
      const auto original = std::ranges::find_if(alike, [&](const std::string& other) {
        return MappedFile(other).bytes() == file.bytes();
      });
      if (original == alike.end()) {
        alike.push_back(path);
      } else {
        copies[path] = *original;
      }
    } catch (const Error&) {
      continue;  // whoever reads it says why
    }
  }
}

}  // namespace

std::map<std::string, std::string> find_copies(std::vector<std::string> paths) {
  std::ranges::stable_sort(paths, {}, &std::string::size);
  std::map<off_t, std::vector<std::string>> by_size;
  for (const std::string& path : paths) {
    struct stat file{};
    if (stat(path.c_str(), &file) == 0 && file.st_size > 0) by_size[file.st_size].push_back(path);
  }
  std::map<std::string, std::string> copies;
  for (const auto& [size, same_size] : by_size) {
    if (same_size.size() > 1) find_among_equal_sizes(same_size, copies);
  }
  return copies;
}

}  // namespace waveprof
