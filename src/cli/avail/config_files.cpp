#include "cli/avail/config_files.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/replacement.h"
#include "base/text.h"

namespace waveprof::cli {
namespace {

struct ConfigFormat {
  const char* word;
  const char* suffix;
  const char* title;
  std::string (*write)(const compat::ConfigContent&);
};
constexpr ConfigFormat kConfigFormats[] = {{"json", ".json", "JSON", compat::json_config},
                                           {"xml", ".xml", "XML", compat::xml_config},
                                           {"txt", ".cfg", "text", compat::text_config}};

void confirm_overwriting(const std::string& path) {
  if (isatty(STDIN_FILENO) != 0) {
    fmt::print(stderr, "{} exists. Overwrite it? [y/N] ", printable(path));
    char answer[16] = {};
    if (std::fgets(answer, sizeof answer, stdin) != nullptr && (answer[0] | ' ') == 'y') return;
  }
  fail("{} exists; --force overwrites it", path);
}

}  // namespace

void write_config_files(ConfigFileRequest request, const compat::ConfigContent& content) {
  std::vector<std::string>& formats = request.formats;
  std::string stem = request.path;
  for (const std::string suffix : {"cfg", "txt", "json", "xml"}) {
    if (!request.path.ends_with("." + suffix)) continue;
    stem.resize(stem.size() - suffix.size() - 1);
    if (formats.empty()) formats.push_back(suffix == "cfg" ? "txt" : suffix);
  }
  if (formats.empty()) formats.emplace_back("txt");
  for (const ConfigFormat& format : kConfigFormats) {
    if (std::find(formats.begin(), formats.end(), format.word) == formats.end()) continue;
    const std::string path = stem + format.suffix;
    if (!request.force && exists(path)) confirm_overwriting(path);
    fmt::print("[{}] Outputting {} configuration file '{}'...\n", request.tool, format.title,
               printable(path));
    write_file(allow_replacing(path), format.write(content));
  }
}

}  // namespace waveprof::cli
