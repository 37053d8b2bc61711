// Finds the file to which a module's symbols and DWARF were moved when it was stripped.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "binary/elf_file.h"

namespace waveprof::binary {

inline constexpr std::string_view kSystemDebugFolder = "/usr/lib/debug";

std::string hex_build_id(const ElfFile& file);

// In the folders of $WAVEPROF_DEBUG_PATH, then in the system's.
std::optional<ElfFile> find_debug_file(std::string_view build_id_in_hex);
// By its build id, or else by its .gnu_debuglink, as GDB does.
std::optional<ElfFile> find_debug_file(const ElfFile& module);

}  // namespace waveprof::binary
