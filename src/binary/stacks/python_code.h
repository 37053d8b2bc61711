// Names and lines from CPython's code objects, read without the interpreter's help.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "binary/stacks/python_layout.h"

namespace waveprof::binary {

// The str object at `address` as UTF-8 in `buffer`, cut to fit. Empty if it is not a str.
std::string_view read_python_text(ProcessMemory& memory, const PythonLayout& layout,
                                  uint32_t minor_version, uint64_t address, std::span<char> buffer);

// The line of the instruction that is `offset` bytes into a code object.
uint32_t python_line(ProcessMemory& memory, const PythonLayout& layout, uint32_t minor_version,
                     uint64_t code, uint64_t offset);

}  // namespace waveprof::binary
