// The words in OffCpu::cause. Captures store them, and docs/waiting.md lists them.
#pragma once

#include <string_view>

namespace waveprof::model::wait_cause {

inline constexpr std::string_view kSleep = "sleep";
inline constexpr std::string_view kLock = "lock";  // or a condition, a queue or a thread's end
inline constexpr std::string_view kGil = "GIL";
inline constexpr std::string_view kFile = "file";
inline constexpr std::string_view kSocket = "socket";
inline constexpr std::string_view kPipe = "pipe";
inline constexpr std::string_view kTerminal = "terminal";
inline constexpr std::string_view kDevice = "device";
inline constexpr std::string_view kConnection = "connection";  // for a client to connect
inline constexpr std::string_view kEvents = "events";          // on any of several descriptors
inline constexpr std::string_view kChild = "child";
inline constexpr std::string_view kSignal = "signal";
inline constexpr std::string_view kMemory = "memory";  // a page fault, or a change of mappings
inline constexpr std::string_view kOther = "other";

}  // namespace waveprof::model::wait_cause
