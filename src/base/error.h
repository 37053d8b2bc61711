#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

namespace waveprof {

// A failure that the user can act on. The message names the cause; the exit status is 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A mistake on the command line; the exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::vformat(format, fmt::make_format_args(args...)));
}

template <class... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw UsageError(fmt::vformat(format, fmt::make_format_args(args...)));
}

// Throws "cannot <action> <subject>: <errno as text>".
[[noreturn]] void fail_errno(std::string_view action, std::string_view subject);

// Prints "waveprof: <level><message>" on stderr, where all diagnostics go.
void print_diagnostic(std::string_view level, std::string_view message);

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  print_diagnostic("warning: ", fmt::vformat(format, fmt::make_format_args(args...)));
}

template <class... Args>
void inform(fmt::format_string<Args...> format, Args&&... args) {
  print_diagnostic("", fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace waveprof
