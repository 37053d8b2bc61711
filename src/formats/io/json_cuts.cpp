#include "formats/io/json_cuts.h"

#include <bit>
#include <utility>

#include "formats/io/byte_masks.h"

namespace waveprof::formats {
namespace {

// The bytes that a backslash escapes. `carry` is 1 if the first byte of the next chunk is one.
uint64_t escaped_bytes(const char* chunk, uint64_t& carry) {
  uint64_t escaped = std::exchange(carry, 0);
  for (uint64_t backslashes = bytes_equal_to(chunk, '\\') & ~escaped; backslashes != 0;) {
    const uint64_t first = backslashes & -backslashes;
    escaped |= first << 1;
    carry = first >> 63;
    backslashes &= ~(first | first << 1);
  }
  return escaped;
}

std::optional<size_t> find_cut(std::string_view text, bool stops_at_first) {
  std::optional<size_t> cut;
  uint64_t escape_carry = 0;
  uint64_t quote_carry = 0;
  int64_t depth = 0;
  for (size_t start = 0; start < text.size(); start += kChunkBytes) {
    const char* const chunk = text.data() + start;
    const uint64_t quotes = bytes_equal_to(chunk, '"') & ~escaped_bytes(chunk, escape_carry);
    uint64_t unquoted = ~between_quotes(quotes, quote_carry);
    if (text.size() - start < kChunkBytes) unquoted &= (uint64_t{1} << (text.size() - start)) - 1;
    const uint64_t opening = (bytes_equal_to(chunk, '{') | bytes_equal_to(chunk, '[')) & unquoted;
    const uint64_t closing = (bytes_equal_to(chunk, '}') | bytes_equal_to(chunk, ']')) & unquoted;
    uint64_t commas = bytes_equal_to(chunk, ',') & unquoted;
    for (uint64_t brackets = opening | closing;; brackets &= brackets - 1) {
      const uint64_t bracket = brackets & -brackets;
      const uint64_t commas_before = commas & (bracket - 1);  // all, after the last bracket
      commas ^= commas_before;
      if (depth == 0 && commas_before != 0) {
        if (stops_at_first) return start + std::countr_zero(commas_before);
        cut = start + 63 - std::countl_zero(commas_before);
      }
      if (bracket == 0) break;
      depth += (opening & bracket) != 0 ? 1 : -1;
      if (depth < 0) return start + std::countr_zero(bracket);
    }
  }
  return cut;
}

}  // namespace

std::optional<size_t> first_json_cut(std::string_view text) {
  return find_cut(text, true);
}

std::optional<size_t> last_json_cut(std::string_view text) {
  return find_cut(text, false);
}

}  // namespace waveprof::formats
