// Profiles as the text and JSON files of rocprofiler-systems.
#pragma once

#include <string>

#include "analysis/profile/profile.h"

namespace waveprof::report {

struct NumberStyle {
  std::string unit;
  double unit_size = 1;  // in nanoseconds or bytes
  int precision = 0;
  int width = 0;
  bool scientific = false;
};

// "|00>>> |_child", with the rank or process in front when there are several.
std::string profile_label(const analysis::Profile& profile, const analysis::ProcessProfile& process,
                          const analysis::ThreadProfile& thread, const analysis::ProfileRow& row);

// `label_width` is a limit; 0 means none.
std::string profile_text(const analysis::Profile& profile, const NumberStyle& style,
                         size_t label_width);

struct ProfileJsonParts {
  bool rows = true;
  bool tree = true;
};
void write_profile_json(const analysis::Profile& profile, const NumberStyle& style,
                        ProfileJsonParts parts, const std::string& path);
// The names, depths and totals of a file that write_profile_json() or timemory wrote.
analysis::Profile read_profile_json(const std::string& path, const std::string& name);

}  // namespace waveprof::report
