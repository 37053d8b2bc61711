#pragma once

#include <string>
#include <vector>

#include "compat/settings/config_file.h"

namespace waveprof::cli {

struct ConfigFileRequest {
  std::string path;                  // a suffix on it picks the format, unless `formats` does
  std::vector<std::string> formats;  // of txt, json and xml
  bool force = false;
  std::string tool;  // the name that messages start with
};

void write_config_files(ConfigFileRequest request, const compat::ConfigContent& content);

}  // namespace waveprof::cli
