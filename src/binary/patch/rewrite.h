// Stores a probe image in a copy of its module.
//
// The copy needs no library of ours. It has a weak reference to waveprof_adopt_image, which only a
// recorded process defines, and calls that at start-up; until then its probes are switched off.
#pragma once

#include <elf.h>

#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"
#include "binary/patch/image.h"

namespace waveprof::binary::patch {

// The bytes of the new file.
std::string rewrite(const ElfFile& file, std::string_view image);

// Null unless `file` was rewritten.
const ImageHeader* embedded_image(const ElfFile& file);
// The NAME=value defaults that a rewritten file carries; none for any other file.
std::vector<std::string> embedded_environment(const std::string& path);

// With the spare entries at the end; empty if the file has no dynamic segment.
std::vector<Elf64_Dyn> dynamic_entries(const ElfFile& file);

}  // namespace waveprof::binary::patch
