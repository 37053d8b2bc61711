#include "compat/settings/path_keys.h"

#include <md5.h>

#include <ctime>

#include "base/files.h"
#include "base/text.h"

namespace waveprof::compat {
namespace {

constexpr PathKeys::Meaning kMeanings[] = {
    {"%argv%", "The command and its arguments, joined by underscores"},
    {"%argt%", "The same, with the program's name in place of its path"},
    {"%args%", "The arguments only"},
    {"%tag%", "The program's name"},
    {"%arg<N>%", "Word N of the command, from 0"},
    {"%argv_hash%", "The MD5 sum of the argv key"},
    {"%argt_hash%", "The MD5 sum of the argt key"},
    {"%args_hash%", "The MD5 sum of the args key"},
    {"%tag_hash%", "The MD5 sum of the tag key"},
    {"%arg<N>_hash%", "The MD5 sum of word N"},
    {"%pid%", "The process's id"},
    {"%ppid%", "The id of the process that started the profiler"},
    {"%pgid%", "The process group's id"},
    {"%psid%", "The session's id"},
    {"%psize%", "How many children that process has"},
    {"%hostname%", "The machine's name"},
    {"%job%", "SLURM_JOB_ID, or 0"},
    {"%rank%", "The rank in a parallel job, or 0"},
    {"%size%", "How many ranks the job has"},
    {"%nid%", "The rank in a parallel job, or else the process's id"},
    {"%launch_time%", "When the run began, in ROCPROFSYS_TIME_FORMAT"},
    {"%env{NAME}%", "A variable of the environment"},
    {"$env{NAME}", "The same"},
    {"%cfg{NAME}%", "A setting's value"},
    {"$cfg{NAME}", "The same"},
    {"%m", "Short for the argt_hash key"},
    {"%p", "Short for the pid key"},
    {"%j", "Short for the job key"},
    {"%r", "Short for the rank key"},
    {"%s", "Short for the size key"},
};

std::string md5_of(const std::string& text) {
  char digest[MD5_DIGEST_STRING_LENGTH];
  return MD5Data(reinterpret_cast<const uint8_t*>(text.data()), text.size(), digest);
}

std::string time_now(const std::string& format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char text[256];
  return {text, std::strftime(text, sizeof text, format.c_str(), localtime_r(&now, &local))};
}

}  // namespace

std::span<const PathKeys::Meaning> PathKeys::meanings() {
  return kMeanings;
}

PathKeys::PathKeys(const std::vector<std::string>& command, const Settings* settings)
    : keys_(command) {
  const auto plain = keys_.values();
  for (const auto& [key, value] : plain) {
    if (key.starts_with("arg") || key == "tag") keys_.set(key + "_hash", md5_of(value));
  }
  if (settings == nullptr) return;
  settings_ = *settings;
  keys_.set("launch_time", time_now(settings->text("TIME_FORMAT")));
}

// Expands the look-up that `text` starts with, and gives its length, or 0 if there is none.
size_t PathKeys::expand_lookup(std::string_view text, std::string& result) const {
  if (text[0] != '%' && text[0] != '$') return 0;
  if (text.starts_with("%m")) {
    result = keys_.values().at("argt_hash");
    return 2;
  }
  const std::string_view kind = text.substr(1, 4);
  const size_t closing = text.find('}');
  if ((kind != "env{" && kind != "cfg{") || closing == std::string_view::npos) return 0;
  const std::string name(text.substr(5, closing - 5));
  if (kind == "env{") {
    result = environment(name.c_str());
    if (result.empty() && settings_ && settings_->exports().contains(name)) {
      result = settings_->exports().at(name);
    }
  } else if (settings_ && find_setting(name) != nullptr) {
    result = settings_->text(name);
  } else {
    return 0;
  }
  return closing + (text[0] == '%' && text.substr(closing + 1).starts_with('%') ? 2 : 1);
}

std::string PathKeys::expand(std::string_view pattern) const {
  std::string result;
  size_t plain_start = 0;
  for (size_t at = 0; at < pattern.size();) {
    // The sign that closes one key does not open the next.
    const size_t closing = pattern.find('%', at + 1);
    if (pattern[at] == '%' && closing != std::string_view::npos &&
        keys_.values().contains(pattern.substr(at + 1, closing - at - 1))) {
      at = closing + 1;
      continue;
    }
    std::string value;
    const size_t length = expand_lookup(pattern.substr(at), value);
    if (length == 0) {
      ++at;
      continue;
    }
    result += keys_.expand(pattern.substr(plain_start, at - plain_start)) + value;
    plain_start = at += length;
  }
  return result + keys_.expand(pattern.substr(plain_start));
}

std::string OutputPlace::path(const std::string& name) const {
  std::string parent = keys.expand(folder);
  if (parent.empty()) parent = ".";
  if (dated) parent = join_path(parent, keys.expand("%launch_time%"));
  const std::string start = keys.expand(prefix);
  return join_path(parent, start.substr(start.starts_with('/') ? 1 : 0) + name);
}

OutputPlace output_place(const Settings& settings, const std::vector<std::string>& command) {
  return {PathKeys(command, &settings), settings.text("OUTPUT_PATH"),
          settings.text("OUTPUT_PREFIX"), settings.flag("TIME_OUTPUT")};
}

}  // namespace waveprof::compat
