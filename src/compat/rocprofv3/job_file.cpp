#include "compat/rocprofv3/job_file.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/input_file.h"
#include "formats/io/yaml_entry.h"

namespace waveprof::compat {
namespace {

using Words = std::vector<std::string>;
using formats::YamlEntry;

constexpr size_t kMaxFileBytes = 1 << 20;

struct Job {
  std::map<std::string, Words> settings;  // by flag
  std::vector<Words> counter_groups;
  Words counters;
};

// The items of a list become words of a command line.
bool looks_like_flag(std::string_view word) {
  return word.starts_with('-') && !parse_real(word);
}

// Other lines, such as rocprof v1's range: and gpu:, are ignored as rocprofv3 ignores them.
std::vector<Job> read_text_jobs(const std::string& path, std::string_view text) {
  std::vector<Job> jobs;
  for (std::string_view line : split(text, "\r\n")) {
    line = line.substr(0, line.find('#'));
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos || to_lower(trim(line.substr(0, colon))) != "pmc") {
      if (!trim(line).empty()) warn("{}: ignoring '{}'", path, printable(trim(line)));
      continue;
    }
    const std::vector<std::string_view> names = split(line.substr(colon + 1), " \t,;\xc2\xa0");
    if (std::ranges::any_of(names, looks_like_flag)) {
      fail_usage("{}: a counter cannot start with '-', in '{}'", path, printable(trim(line)));
    }
    if (!names.empty()) jobs.push_back({.counters = Words(names.begin(), names.end())});
  }
  if (jobs.empty()) fail_usage("{}: expected a line such as 'pmc: SQ_WAVES GRBM_COUNT'", path);
  return jobs;
}

Words words_of(const YamlEntry& value) {
  if (value.kind == YamlEntry::Kind::kMap) value.reject("expected a value or a list");
  if (!value.value.empty()) return {value.value};
  Words words;
  for (const YamlEntry& element : value.children) {
    if (looks_like_flag(element.value)) value.reject("an item of a list cannot start with '-'");
    for (std::string& word : words_of(element)) words.push_back(std::move(word));
  }
  return words;
}

Job read_job(const YamlEntry& settings, const TakesList& takes_list) {
  if (settings.kind != YamlEntry::Kind::kMap) settings.reject("expected a job's settings");
  Job job;
  std::set<std::string> given;
  for (const YamlEntry& entry : settings.children) {
    const std::string flag = "--" + replace_all(to_lower(trim(entry.key)), "_", "-");
    if (flag == "--input") entry.reject("a job cannot name an input file");
    if (!given.insert(flag).second) entry.reject("it is given twice, in two spellings");
    if (flag == "--pmc") {
      job.counters = words_of(entry);
    } else if (flag == "--pmc-groups") {
      for (const YamlEntry& group : entry.list()) job.counter_groups.push_back(words_of(group));
    } else if (Words values = words_of(entry); !values.empty()) {
      if (values.size() > 1 && !takes_list(flag)) entry.reject("expected one value, not a list");
      job.settings[flag] = std::move(values);
    }
  }
  return job;
}

// Such as "$schema", or a place for YAML's anchors.
bool only_describes(const YamlEntry& entry) {
  return entry.key.starts_with('$') || entry.key.starts_with('.') || entry.key.starts_with("x-");
}

std::vector<Job> read_listed_jobs(const std::string& path, const std::string& text,
                                  const TakesList& takes_list) {
  std::vector<Job> jobs;
  try {
    const YamlEntry root = formats::parse_yaml(text, path);
    if (root.kind == YamlEntry::Kind::kMap) {
      for (const YamlEntry& job : root["jobs"].list()) jobs.push_back(read_job(job, takes_list));
      for (const YamlEntry& entry : root.map()) {
        if (!jobs.empty() && entry.key != "jobs" && !only_describes(entry)) {
          entry.reject("it is outside every job; indent it under one");
        }
      }
    }
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  if (jobs.empty()) fail_usage("{}: expected a list named 'jobs'", path);
  return jobs;
}

std::vector<Job> read_jobs(const std::string& path, const TakesList& takes_list,
                           std::string& pass_folder) {
  const std::string text = formats::read_input(path, kMaxFileBytes);
  const std::string name = to_lower(formats::without_compression_suffix(path));
  const bool is_list = name.ends_with(".yaml") || name.ends_with(".yml") ||
                       name.ends_with(".json") ||
                       (!name.ends_with(".txt") && text.find("jobs") != std::string::npos);
  pass_folder = is_list ? "pass_" : "pmc_";
  return is_list ? read_listed_jobs(path, text, takes_list) : read_text_jobs(path, text);
}

std::string long_name(const std::string& flag) {
  static const std::map<std::string, std::string> kShortNames = {
      {"-A", "--agent-index"},       {"-D", "--summary-per-domain"},
      {"-E", "--extra-counters"},    {"-M", "--mangled-kernels"},
      {"-P", "--collection-period"}, {"-S", "--summary"},
      {"-T", "--truncate-kernels"},  {"-d", "--output-directory"},
      {"-f", "--output-format"},     {"-i", "--input"},
      {"-o", "--output-file"},       {"-r", "--runtime-trace"},
      {"-s", "--sys-trace"},         {"-u", "--summary-units"}};
  const auto known = kShortNames.find(flag);
  return known == kShortNames.end() ? flag : known->second;
}

// What was typed, as words without -i, and as values by flag.
struct TypedFlags {
  explicit TypedFlags(const Words& flags) {
    std::string flag;
    for (const std::string& word : flags) {
      if (word.starts_with('-')) {
        const size_t length = word.starts_with("--") ? std::min(word.find('='), word.size()) : 2;
        flag = long_name(word.substr(0, length));
        Words& values = settings[flag];
        if (length < word.size())
          values.push_back(word.substr(length + (word[length] == '=' ? 1 : 0)));
      } else {
        settings[flag].push_back(word);
      }
      if (flag != "--input") words.push_back(word);
    }
  }

  Words words;
  std::map<std::string, Words> settings;
};

bool mean_the_same(const Words& typed, const Words& in_file) {
  if (typed.size() > 1 || in_file.size() > 1) return typed == in_file;
  const std::string word = typed.empty() ? "true" : typed[0];
  return word == in_file[0] ||
         (parse_boolean(word) && parse_boolean(word) == parse_boolean(in_file[0]));
}

void append(Words& words, const std::string& flag, const Words& values) {
  if (values.size() == 1) return words.push_back(flag + "=" + values[0]);
  words.push_back(flag);
  words.insert(words.end(), values.begin(), values.end());
}

Words flags_of(const Job& job, const TypedFlags& typed, const std::string& path) {
  Words words;
  for (const auto& [flag, values] : job.settings) {
    const auto also_typed = typed.settings.find(flag);
    if (also_typed == typed.settings.end()) {
      append(words, flag, values);
    } else if (!mean_the_same(also_typed->second, values)) {
      fail_usage("{} has one value on the command line and another in {}", flag, path);
    }
  }
  for (const Words& group : job.counter_groups) append(words, "--pmc-group", group);
  return words;
}

}  // namespace

std::vector<Words> expand_job_file(const std::string& path, const Words& flags,
                                   const TakesList& takes_list) {
  std::string pass_folder;
  std::vector<Job> jobs = read_jobs(path, takes_list, pass_folder);
  const auto counts = [](const Job& job) { return !job.counters.empty(); };
  const bool has_passes = std::any_of(jobs.begin(), jobs.end(), counts);
  if (has_passes && std::erase_if(jobs, std::not_fn(counts)) > 0) {
    warn("{}: jobs without 'pmc' are skipped, since others have it", path);
  }
  const TypedFlags typed(flags);
  const auto is_like_first = [&](const Job& job) { return job.settings == jobs[0].settings; };
  // Jobs that differ only in their counters are the passes of one recording.
  const bool as_one =
      jobs.size() == 1 || (has_passes && std::all_of(jobs.begin(), jobs.end(), is_like_first));
  std::vector<Words> runs;
  for (const Job& job : jobs) {
    if (runs.empty() || !as_one) runs.push_back(flags_of(job, typed, path));
    if (counts(job)) append(runs.back(), "--pmc", job.counters);
    if (!as_one) append(runs.back(), "--subfolder", {pass_folder + std::to_string(runs.size())});
  }
  if (as_one && has_passes) append(runs[0], "--pass-folder", {pass_folder});
  for (Words& run : runs) run.insert(run.end(), typed.words.begin(), typed.words.end());
  return runs;
}

}  // namespace waveprof::compat
