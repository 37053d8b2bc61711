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

// What a folder's exports were made from.
class ExportList {
 public:
  explicit ExportList(const std::string& folder)
      : folder_(folder), path_(join_path(folder, kExportList)) {
    const std::string lines = exists(path_) ? read_file(path_) : "";
    for (const std::string_view line : split(lines, "\n")) {
      lines_.emplace(line.substr(0, line.find('\t')), line);
    }
  }

  // "" unless the file is listed, with the size that it has.
  std::string source_of(const std::string& path) const {
    const auto line = lines_.find(file_name(path));
    if (line == lines_.end() || is_folder(path)) return "";
    const std::string start = name_and_size(path);
    if (!line->second.starts_with(start)) return "";
    return join_path(folder_, line->second.substr(start.size()));
  }

  void add(const std::vector<std::string>& exports, const std::string& source) {
    const std::filesystem::path origin = absolute_path(source);
    const std::string way = origin.lexically_relative(folder_);
    for (const std::string& path : exports) lines_[file_name(path)] = name_and_size(path) + way;
    std::string text;
    for (const auto& [name, line] : lines_) text += line + '\n';
    write_file(allow_replacing(path_), text);
  }

 private:
  static std::string name_and_size(const std::string& path) {
    return fmt::format("{}\t{}\t", file_name(path), file_size(path));
  }

  std::string folder_;
  std::string path_;
  std::map<std::string, std::string> lines_;  // by the export's name
};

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
  std::map<std::string, ExportList> lists;
  for (const Input& input : files) {
    if (!present.contains(absolute_path(input.path))) continue;
    const std::string folder = parent_folder(input.path);
    const ExportList& list = lists.try_emplace(folder, folder).first->second;
    for (const std::string& source : {backed_up_file(input.path), list.source_of(input.path)}) {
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
  std::map<std::string, std::vector<std::string>> by_folder;
  for (const std::string& path : exports)
    by_folder[absolute_path(parent_folder(path))].push_back(path);
  for (const auto& [folder, paths] : by_folder) {
    const auto source = std::ranges::find_if(sources, [&folder = folder](const Input& input) {
      return input.copy_folder == nullptr && !only_describes(input) && is_read_with(folder, input);
    });
    if (source != sources.end()) ExportList(folder).add(paths, source->path);
  }
}

}  // namespace waveprof::formats
