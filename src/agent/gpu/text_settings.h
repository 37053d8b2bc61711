// Settings as text and lists, for collectors that may allocate.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "agent/agent.h"

namespace waveprof::agent {

inline std::string_view text_setting(const char* name) {
  const char* value = setting(name);
  return value != nullptr ? value : "";
}

inline std::vector<std::string> pieces_of(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

inline std::vector<std::string> list_setting(const char* name, char separator = ',') {
  return pieces_of(text_setting(name), separator);
}

}  // namespace waveprof::agent
