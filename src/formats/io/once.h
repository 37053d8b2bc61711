#pragma once

#include <mutex>
#include <set>
#include <string>

namespace waveprof::formats {

// Whether `message` has not been asked about before. Some commands read their inputs several times,
// and what is said about those should be said once.
inline bool is_news(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::lock_guard lock(mutex);
  return said.insert(message).second;
}

}  // namespace waveprof::formats
