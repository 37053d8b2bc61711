#include "formats/copied_inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/copies.h"
#include "base/error.h"
#include "base/pattern.h"
#include "base/replacement.h"
#include "base/text.h"
#include "formats/importer.h"

namespace waveprof::formats {
namespace {

// Each line has an export's name, its size, and the way to a source, with tabs between.
constexpr char kExportList[] = ".waveprof-exports";

using Originals = std::map<std::string, std::string>;  // by the copy's path

std::string name_and_size(const std::string& path) {
  return fmt::format("{}\t{}\t", file_name(path), file_size(path));
}

std::string listed_source(const std::string& path) {
  const std::string list = join_path(parent_folder(path), kExportList);
  if (!exists(list) || is_folder(path)) return "";
  const std::string lines = read_file(list);
  const std::string start = name_and_size(path);
  for (const std::string_view line : split(lines, "\n")) {
    if (line.starts_with(start)) return join_path(parent_folder(path), line.substr(start.size()));
  }
  return "";
}

// A backup may be older than its file, so the name has to tell.
std::string backed_up_file(const std::string& path) {
  static const Pattern backup(R"((~|\.~[0-9]+~|\.(bak|backup|old|orig|save))$)");
  if (!backup.found_in(path)) return "";
  const bool has_own_suffix = !path.ends_with('~') || std::isdigit(path[path.size() - 2]) != 0;
  return path.substr(0, has_own_suffix ? path.rfind('.') : path.size() - 1);
}

// Files that list a run's GPUs or threads are the same for many runs.
bool only_describes(const Input& input) {
  return contains(file_name(input.path), "agent_info") ||
         contains(file_name(input.path), "thread_info");
}

Originals find_originals(const std::vector<Input>& files) {
  std::set<std::string> present;
  std::map<uint32_t, std::vector<std::string>> with_events;
  for (const Input& input : files) {
    if (input.format->content != Content::kEvents || input.copy_folder != nullptr) continue;
    // Two names of one file are no copies.
    const bool is_new = present.insert(absolute_path(input.path)).second;
    if (is_new && !only_describes(input)) with_events[pass_of(input.path)].push_back(input.path);
  }
  Originals originals;
  for (const Input& input : files) {
    if (!present.contains(absolute_path(input.path))) continue;
    for (const std::string& source : {backed_up_file(input.path), listed_source(input.path)}) {
      if (!source.empty() && present.contains(absolute_path(source)))
        originals[input.path] = source;
    }
  }
  for (auto& [pass, paths] : with_events) {
    std::erase_if(paths, [&](const std::string& path) { return originals.contains(path); });
    originals.merge(find_copies(paths));
  }
  return originals;
}

bool is_read_with(const std::string& folder, const Input& source) {
  const std::string named = absolute_path(source.named_as);
  return folder == absolute_path(parent_folder(source.path)) ||
         (folder + "/").starts_with(named + "/");
}

}  // namespace

void drop_copies(std::vector<Input>& files, std::vector<std::string>& notes) {
  if (files.size() < 2) return;
  const Originals originals = find_originals(files);
  std::set<std::string> copied_runs;
  for (const Input& input : files) {
    if (originals.contains(input.path)) copied_runs.insert(input.run);
  }
  for (const Input& input : files) {
    if (!originals.contains(input.path) && !only_describes(input)) copied_runs.erase(input.run);
  }
  std::erase_if(files, [&](const Input& input) {
    return originals.contains(input.path) ||
           (only_describes(input) && copied_runs.contains(input.run));
  });
  if (originals.empty()) return;
  const auto& [copy, original] = *originals.begin();
  notes.push_back(fmt::format(
      "{} repeats {}, and is not counted again{}", copy, original,
      originals.size() > 1 ? fmt::format("; likewise {} more", originals.size() - 1) : ""));
}

void remember_exports(const std::vector<std::string>& exports, const std::vector<Input>& sources) {
  for (const std::string& path : exports) {
    const std::string folder = absolute_path(parent_folder(path));
    const auto source = std::ranges::find_if(sources, [&](const Input& input) {
      return input.copy_folder == nullptr && !only_describes(input) && is_read_with(folder, input);
    });
    if (source == sources.end()) continue;
    const std::string list = join_path(folder, kExportList);
    const std::string earlier = exists(list) ? read_file(list) : "";
    const std::filesystem::path origin = absolute_path(source->path);
    std::string lines = name_and_size(path) + origin.lexically_relative(folder).string() + '\n';
    for (const std::string_view line : split(earlier, "\n")) {
      if (!line.starts_with(file_name(path) + '\t')) lines += fmt::format("{}\n", line);
    }
    write_file(allow_replacing(list), lines);
  }
}

}  // namespace waveprof::formats
