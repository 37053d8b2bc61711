// Finds where JSON can be cut between whole values, several times as fast as it can be parsed.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace waveprof::formats {

// `text` starts at a value in an array or object, and 64 more bytes behind it can be read. Both
// give the offset of a comma between that container's values, or of the bracket that closes it.
std::optional<size_t> first_json_cut(std::string_view text);
std::optional<size_t> last_json_cut(std::string_view text);

}  // namespace waveprof::formats
