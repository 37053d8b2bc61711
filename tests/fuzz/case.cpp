#include "case.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace waveprof::fuzz {
namespace {

std::string_view take_until(std::string_view& bytes, char separator) {
  const std::string_view taken = bytes.substr(0, bytes.find(separator));
  bytes.remove_prefix(std::min(taken.size() + 1, bytes.size()));
  return taken;
}

}  // namespace

Case parse_case(std::string_view bytes) {
  Case input{std::string(take_until(bytes, '\n'))};
  while (!bytes.empty()) {
    const std::string_view name = take_until(bytes, ' ');
    const std::optional<uint64_t> size = parse_unsigned(take_until(bytes, '\n'));
    if (!size || *size > bytes.size()) return {};
    input.files.push_back({std::string(name), std::string(bytes.substr(0, *size))});
    bytes.remove_prefix(*size);
  }
  return input;
}

std::string to_bytes(const Case& input) {
  std::string bytes = input.command + "\n";
  for (const File& file : input.files) {
    bytes.append(fmt::format("{} {}\n", file.name, file.content.size())).append(file.content);
  }
  return bytes;
}

}  // namespace waveprof::fuzz
