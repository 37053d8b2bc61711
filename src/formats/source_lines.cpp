#include "formats/source_lines.h"

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

constexpr uint64_t kContextLines = 2;
constexpr size_t kLongestLine = 200;

// A report gets passed around, so a trace must not be able to pull just any file into it.
bool is_source_file(std::string_view path) {
  const std::string suffix = to_lower(path.substr(path.rfind('.') + 1));
  for (const char* known : {"c", "cc", "cpp", "cxx", "h", "hpp", "inc", "inl", "cu", "cuh", "hip",
                            "cl", "py", "s", "f", "f90", "mlir"}) {
    if (suffix == known) return true;
  }
  return false;
}

void add_lines(const std::string& path, const std::set<uint64_t>& wanted,
               std::map<std::string, std::string>& text) {
  const MappedFile file(path);
  std::string_view rest = file.bytes();
  for (uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const auto nearest = wanted.lower_bound(number - std::min(number, kContextLines));
    if (nearest == wanted.end()) return;
    if (*nearest <= number + kContextLines)
      text[fmt::format("{}:{}", path, number)] = line.substr(0, kLongestLine);
  }
}

}  // namespace

SourceLines read_source_lines(std::span<const std::string> places) {
  std::map<std::string, std::set<uint64_t>> lines_of_file;
  for (const std::string& place : places) {
    const size_t colon = place.rfind(':');
    const auto line = parse_unsigned(std::string_view(place).substr(colon + 1));
    if (line && *line > 0) lines_of_file[place.substr(0, colon)].insert(*line);
  }
  SourceLines found;
  for (const auto& [path, lines] : lines_of_file) {
    if (!is_source_file(path)) {
      found.why_missing[path] = "is not named as source code is, so it was not read";
      continue;
    }
    try {
      add_lines(path, lines, found.text);
      if (!found.text.contains(fmt::format("{}:{}", path, *lines.rbegin()))) {
        found.why_missing[path] = "has fewer lines than when the code was built";
      }
    } catch (const Error&) {
      found.why_missing[path] = "could not be read where this report was made";
    }
  }
  return found;
}

}  // namespace waveprof::formats
