#include "agent/rocm/definitions.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "agent/gpu/text_settings.h"
#include "agent/rocm/installations.h"
#include "agent/rocm/tool.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

std::string read_file(const char* path) {
  const int file = path != nullptr ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return "";
  std::string text(std::max<off_t>(0, lseek(file, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(file, text.data(), text.size(), 0)));
  close(file);
  return text;
}

// The SDK throws into the program for a definition that names a counter which the GPU lacks, and it
// cannot be asked before it takes ours. So we look for the counter's entry in its file, where a
// list has a line for each architecture. Any other form counts as no.
bool is_sequencer_counter(std::string_view file, const std::string& name,
                          const std::string& architecture) {
  const size_t start = file.find("- name: " + name + "\n");
  if (start == file.npos) return false;
  std::string_view entry = file.substr(start, file.find("- name: ", start + 1) - start);
  const size_t listed = entry.find("- " + architecture + "\n");
  if (listed == entry.npos) return false;
  entry = entry.substr(listed, entry.find("- architectures", listed) - listed);
  return entry.find("block: SQ\n") != entry.npos;
}

// X_ACCUM, which metrics use, is the level counter X added up over cycles.
std::string accumulator_definitions() {
  std::set<std::string> names;
  for (const std::string& set : agent::list_setting(variable::kCounters, ';')) {
    for (const std::string& name : agent::pieces_of(set, ',')) {
      if (name.ends_with("_ACCUM")) names.insert(name);
    }
  }
  std::vector<sdk::Agent> agents;
  if (names.empty() || !check(api.list_agents(agents), "list the GPUs")) return "";
  std::set<std::string> architectures;
  for (const sdk::Agent& agent : agents) architectures.insert(or_empty(agent.name));

  const std::string file = read_file(find_counter_definitions(api.path(), api.version()).c_str());
  std::string yaml;
  for (const std::string& name : names) {
    const std::string level = name.substr(0, name.rfind('_'));
    std::string having;
    for (const std::string& architecture : architectures) {
      if (is_sequencer_counter(file, level, architecture)) having += architecture + ",";
    }
    if (having.empty()) continue;
    having.pop_back();
    yaml += "  - name: " + (kOwnCounterPrefix + name) + "\n";
    yaml += "    description: " + level + ", added up over cycles\n";
    yaml += "    properties: []\n    definitions:\n";
    yaml += "    - architectures: [" + having + "]\n";
    yaml += "      expression: accumulate(" + level + ", HIGH_RES)\n";
  }
  return yaml.empty() ? "" : "rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n" + yaml;
}

}  // namespace

void define_counters() {
  std::string yaml = read_file(agent::setting(variable::kExtraCounters));
  if (yaml.empty()) yaml = accumulator_definitions();
  if (yaml.empty()) return;
  check(api.load_counter_definition(yaml.data(), yaml.size(), sdk::kAppendDefinitions),
        "define further counters");
}

bool has_counter_definitions(std::string_view purpose) {
  if (!find_counter_definitions(api.path(), api.version()).empty()) return true;
  agent::warn("there are no " + std::string(purpose) + ": " + kNoCounterDefinitions);
  return false;
}

}  // namespace waveprof::rocm
