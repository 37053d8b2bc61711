#include "launch/profile/system_facts.h"

#include <sys/utsname.h>

#include <ctime>

#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "formats/io/csv_writer.h"

namespace waveprof::launch {
namespace {

// What follows `key` and a colon or an equals sign on a line of the file, or "".
std::string value_in(const std::string& path, std::string_view key) {
  const std::string text = exists(path) ? read_file(path) : "";
  for (const std::string_view line : split(text, "\n")) {
    const size_t separator = line.find_first_of(":=");
    if (separator == std::string_view::npos || trim(line.substr(0, separator)) != key) continue;
    return replace_all(trim(line.substr(separator + 1)), "\"", "");
  }
  return "";
}

std::string local_time() {
  const time_t now = time(nullptr);
  tm parts{};
  char text[64] = {};
  strftime(text, sizeof text, "%c (%Z)", localtime_r(&now, &parts));
  return text;
}

}  // namespace

SystemFacts system_facts(const Gpu& gpu) {
  utsname system{};
  uname(&system);
  SystemFacts facts = {
      {"hostname", host_name()},
      {"cpu_model", value_in("/proc/cpuinfo", "model name")},
      {"cpu_memory", replace_all(value_in("/proc/meminfo", "MemTotal"), " kB", "")},
      {"linux_distro", value_in("/etc/os-release", "PRETTY_NAME")},
      {"linux_kernel_version", system.release},
      {"gpu_name", gpu.name},
      {"gpu_model", gpu.model},
      {"gpu_arch", gpu.architecture},
  };
  facts.insert(facts.end(), gpu.facts.begin(), gpu.facts.end());
  return facts;
}

void write_sysinfo(const std::string& workload, const std::vector<std::string>& command,
                   const Gpu& gpu) {
  SystemFacts columns = system_facts(gpu);
  columns.insert(columns.begin(), {{"workload_path", workload},
                                   {"command", shell_words(command)},
                                   {"timestamp", local_time()},
                                   {"version", "3"}});
  std::string text;
  formats::CsvWriter csv([&text](std::string_view row) { text += row; });
  for (const auto& column : columns) csv.cell(column.first);
  csv.end_row();
  for (const auto& column : columns) csv.cell(column.second);
  csv.end_row();
  write_file(join_path(workload, "sysinfo.csv"), text);
}

}  // namespace waveprof::launch
