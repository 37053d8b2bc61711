// A JSON config as a tree whose keys point into the parsed text, so that errors can name lines.
#pragma once

#include <string>
#include <vector>

namespace waveprof::compat {

struct JsonNode {
  enum class Kind { kNull, kScalar, kArray, kObject };

  Kind kind;
  const char* key;  // in the buffer, which gives its line
  std::string text;
  std::vector<JsonNode> children;
};

}  // namespace waveprof::compat
