#include "binary/debug_file.h"

#include <zlib.h>

#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof::binary {
namespace {

std::vector<std::string> debug_folders() {
  const std::string path = environment(variable::kDebugPath);
  std::vector<std::string> folders;
  for (const std::string_view folder : split(path, ":")) folders.emplace_back(folder);
  folders.emplace_back(kSystemDebugFolder);
  return folders;
}

std::optional<ElfFile> open_if_elf(const std::string& path) {
  if (!exists(path)) return std::nullopt;
  try {
    return ElfFile(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The link is a file name, padding and the checksum of that file.
bool matches(const ElfFile& candidate, const ElfFile& module, std::string_view link) {
  if (!module.build_id().empty()) return candidate.build_id() == module.build_id();
  uint32_t checksum = 0;
  std::memcpy(&checksum, link.end() - sizeof checksum, sizeof checksum);
  const std::string_view bytes = candidate.bytes();
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.begin()), bytes.size()) == checksum;
}

}  // namespace

std::string hex_build_id(const ElfFile& file) {
  std::string text;
  for (const unsigned char byte : file.build_id()) text += fmt::format("{:02x}", byte);
  return text;
}

std::optional<ElfFile> find_debug_file(std::string_view build_id_in_hex) {
  if (build_id_in_hex.size() <= 2) return std::nullopt;
  for (const std::string& folder : debug_folders()) {
    std::optional<ElfFile> file =
        open_if_elf(fmt::format("{}/.build-id/{}/{}.debug", folder, build_id_in_hex.substr(0, 2),
                                build_id_in_hex.substr(2)));
    if (file && hex_build_id(*file) == build_id_in_hex) return file;
  }
  return std::nullopt;
}

std::optional<ElfFile> find_debug_file(const ElfFile& module) {
  if (std::optional<ElfFile> file = find_debug_file(hex_build_id(module))) return file;
  const Section* link = module.find_section(".gnu_debuglink");
  if (link == nullptr || link->bytes.size() <= sizeof(uint32_t)) return std::nullopt;
  const std::string_view name = link->bytes.substr(0, link->bytes.find('\0'));
  const std::string home = parent_folder(module.name());
  std::vector<std::string> folders = {home, join_path(home, ".debug")};
  for (const std::string& root : debug_folders()) {
    folders.insert(folders.end(), {root + home, root});
  }
  for (const std::string& folder : folders) {
    const std::string path = join_path(folder, name);
    std::optional<ElfFile> file = path == module.name() ? std::nullopt : open_if_elf(path);
    if (file && matches(*file, module, link->bytes)) return file;
  }
  return std::nullopt;
}

}  // namespace waveprof::binary
