// The agent links no JSON library, and writes the little JSON that spans carry with this.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace waveprof::agent {

inline std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\') {
      json += letter;
      continue;
    }
    char escaped[8];
    std::snprintf(escaped, sizeof escaped, "\\u%04x", letter);
    json += escaped;
  }
  return json + '"';
}

}  // namespace waveprof::agent
