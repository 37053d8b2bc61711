#include "launch/instrument/plan_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/replacement.h"
#include "base/text.h"
#include "base/variables.h"
#include "binary/debug_file.h"

namespace waveprof::launch {
namespace {

using namespace binary::patch;

constexpr size_t kMaxEntries = 16;
constexpr size_t kMinFunctions = 1000;  // fewer are planned in a few milliseconds

// An entry is this, and then the image.
struct EntryHeader {
  uint64_t checksum;
  Tally tally;
};

std::string cache_folder() {
  std::string base = environment(variable::kXdgCacheHome);
  if (base.empty() && !environment(variable::kHome).empty())
    base = join_path(environment(variable::kHome), ".cache");
  return base.empty() ? "" : join_path(base, "waveprof/probes");
}

// Unlike the time of modification, `cp -p` cannot set this back.
int64_t changed_at(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

// Everything that the plan depends on.
std::string entry_name(const binary::ElfFile& file, const std::string& path,
                       const ProbeOptions& options) {
  const std::optional<binary::ElfFile> debug_file = binary::find_debug_file(file);
  const Labels& labels = options.labels;
  const RuntimeOptions& runtime = options.runtime;
  const std::string key =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", identity_of("/proc/self/exe"),
                  identity_of(file.name()), changed_at(file.name()),
                  debug_file ? identity_of(debug_file->name()) : "", path, labels.file, labels.line,
                  labels.result, labels.arguments, options.time_calls, options.time_loops,
                  static_cast<int>(options.coverage), runtime.totals_only, runtime.throttle_calls,
                  runtime.throttle_ns);
  return fmt::format("{:016x}", std::hash<std::string>()(key));
}

// An image is code, so only the user's own, undamaged entries count.
bool load(const std::string& entry, ModulePlan& plan) {
  struct stat status{};
  if (lstat(entry.c_str(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return false;
  }
  const MappedFile file(entry);
  EntryHeader header{};
  const size_t header_bytes = file.bytes().copy(reinterpret_cast<char*>(&header), sizeof header);
  plan.image = file.bytes().substr(header_bytes);
  plan.tally = header.tally;
  return !plan.image.empty() && std::hash<std::string>()(plan.image) == header.checksum;
}

void store(const std::string& entry, const ModulePlan& plan) {
  const EntryHeader header{std::hash<std::string>()(plan.image), plan.tally};
  OutputFile file(allow_replacing(entry));
  chmod(file.staging_path().c_str(), S_IRUSR | S_IWUSR);
  file.write({reinterpret_cast<const char*>(&header), sizeof header});
  file.write(plan.image);
  file.commit();
  std::multimap<time_t, std::string> by_age;
  for (const std::string& path : list_folder(parent_folder(entry))) {
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) by_age.emplace(status.st_mtime, path);
  }
  for (; by_age.size() > kMaxEntries; by_age.erase(by_age.begin())) {
    unlink(by_age.begin()->second.c_str());
  }
}

}  // namespace

std::string identity_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

ModulePlan plan_program(const binary::ElfFile& file, const std::string& path,
                        const ProbeOptions& options) {
  if (!options.may_use_cache || !options.selection.takes_everything() || cache_folder().empty()) {
    return plan_module(file, path, options, false);
  }
  const std::string entry = join_path(cache_folder(), entry_name(file, path, options));
  ModulePlan plan{.path = path};
  if (load(entry, plan)) return plan;
  plan = plan_module(file, path, options, false);
  try {
    if (plan.tally.functions >= kMinFunctions) store(entry, plan);
  } catch (const Error&) {
    return plan;  // a home that is read-only or full only costs time
  }
  return plan;
}

}  // namespace waveprof::launch
