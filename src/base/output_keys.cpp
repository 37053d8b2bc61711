#include "base/output_keys.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof {
namespace {

constexpr std::pair<char, const char*> kShortKeys[] = {
    {'h', "hostname"}, {'p', "pid"}, {'j', "job"}, {'r', "rank"}, {'s', "size"}};

// An argument or a variable becomes part of one name, never a folder.
std::string as_name(std::string_view text) {
  std::string name(trim(text));
  std::replace_if(name.begin(), name.end(), [](char c) { return c == '/' || c == ' '; }, '_');
  name.erase(0, name.find_first_not_of("._"));
  return name;
}

std::string format_now(const std::string& format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char text[256];
  return {text, std::strftime(text, sizeof text, format.c_str(), localtime_r(&now, &local))};
}

size_t sibling_count() {
  const std::string children = fmt::format("/proc/{0}/task/{0}/children", getppid());
  return exists(children) ? std::max<size_t>(1, split(read_file(children), " \n").size()) : 1;
}

}  // namespace

OutputKeys::OutputKeys(const std::vector<std::string>& command) {
  const std::vector<std::string> words = without_secrets(command);
  std::string arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    set(fmt::format("arg{}", i), as_name(words[i]));
    if (i > 0) arguments += "_" + as_name(words[i]);
  }
  const std::string program = command.empty() ? "" : command[0];
  set("tag", file_name(program));
  set("argv", as_name(program) + arguments);
  set("args", arguments.empty() ? "" : arguments.substr(1));
  set("argt", values_["tag"] + values_["args"]);

  const JobPlace place = job_place();
  const std::string job = environment(variable::kSlurmJobId);
  set_process(getpid(), place.rank);
  set("size", std::to_string(place.size));
  set("job", job.empty() ? "0" : as_name(job));
  set("hostname", host_name());
  set("ppid", std::to_string(getppid()));
  set("pgid", std::to_string(getpgrp()));
  set("psid", std::to_string(getsid(0)));
  set("psize", std::to_string(sibling_count()));
  set("cwd", absolute_path("."));

  const std::string time_format = environment("ROCPROF_TIME_FORMAT");
  set("launch_date", format_now("%F"));
  set("launch_time", format_now(time_format.empty() ? "%F_%H.%M" : time_format));
}

void OutputKeys::set(const std::string& key, std::string value) {
  values_[key] = std::move(value);
}

void OutputKeys::set_process(int pid, int rank) {
  set("pid", std::to_string(pid));
  set("rank", std::to_string(std::max(rank, 0)));
  set("nid", std::to_string(rank >= 0 ? rank : pid));
}

size_t OutputKeys::expand_first(std::string_view text, std::string& result) const {
  for (const std::string_view opening : {"%env{", "%ENV{", "%q{", "$env{", "$ENV{"}) {
    const size_t closing = text.find('}');
    if (!text.starts_with(opening) || closing == std::string_view::npos) continue;
    const std::string name(text.substr(opening.size(), closing - opening.size()));
    result += as_name(environment(name.c_str()));
    return closing + (text[0] == '%' && text.substr(closing + 1).starts_with('%') ? 2 : 1);
  }
  if (text[0] != '%' && text[0] != '{') return 0;
  const size_t closing = text.find(text[0] == '%' ? '%' : '}', 1);
  if (closing != std::string_view::npos) {
    if (const auto entry = values_.find(text.substr(1, closing - 1)); entry != values_.end()) {
      result += entry->second;
      return closing + 1;
    }
    // An argument that the command lacks goes, with the separators after it.
    if (text.substr(1).starts_with("arg") && closing > 4 &&
        parse_unsigned(text.substr(4, closing - 4))) {
      return std::min(text.find_first_not_of("-/_", closing + 1), text.size());
    }
  }
  for (const auto& [letter, key] : kShortKeys) {
    if (text[0] != '%' || !text.substr(1).starts_with(letter)) continue;
    result += values_.at(key);
    return 2;
  }
  return 0;
}

std::string OutputKeys::expand(std::string_view pattern) const {
  std::string result;
  while (!pattern.empty()) {
    const size_t length = expand_first(pattern, result);
    if (length == 0) result += pattern[0];
    pattern.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace waveprof
