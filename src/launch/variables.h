#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace waveprof::launch {

// Environment variables, by name. base/variables.h has the names.
using Variables = std::map<std::string, std::string>;

// The path of lib/waveprof/libwaveprof-NAME.so.
std::string collector_library(std::string_view name);

// The same absolute path, spelled so that only glibc's loader finds it. musl's would fail to start
// a program with our libraries, but passes over one that is not there.
std::string for_glibc_only(const std::string& path);

// As the agent reads lists of numbers.
std::string comma_separated(std::span<const uint32_t> numbers);

// Gives the program our library in a variable that holds one tool only, and warns if the user's
// environment names another.
void claim_tool_variable(Variables& variables, const char* name, const std::string& library);

}  // namespace waveprof::launch
