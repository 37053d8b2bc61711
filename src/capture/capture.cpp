#include "capture/capture.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <tuple>
#include <utility>

#include "base/copies.h"
#include "base/files.h"
#include "base/job.h"
#include "capture/packed/reader.h"
#include "capture/part_name.h"
#include "capture/raw/reader.h"
#include "capture/version.h"

namespace waveprof::capture {
namespace {

bool is_part(const std::string& path) {
  return path.ends_with(kPackedSuffix) || path.ends_with(kHeadSuffix);
}

void name_missing_parts(const LaunchFile& launch, model::Catalog& catalog) {
  constexpr size_t kMostNamed = 10;
  size_t missing = 0;
  for (const std::string& name : launch.parts) {
    const std::string stem = join_path(parent_folder(launch.path), name);
    if (exists(stem + kPackedSuffix) || exists(stem + kHeadSuffix)) continue;
    if (++missing <= kMostNamed) catalog.add_note(fmt::format("the part {} is missing", name));
    catalog.mark_incomplete();
  }
  catalog.count_loss("missing_parts", missing);
}

// Such as "NAME (1).part". There is none if the launchers have listed every part.
void drop_copies(std::vector<std::string>& parts, const std::vector<LaunchFile>& launches) {
  size_t listed = 0;
  for (const LaunchFile& launch : launches) listed += launch.parts.size();
  if (parts.size() == listed) return;
  const std::map<std::string, std::string> copies = find_copies(parts);
  std::erase_if(parts, [&](const std::string& part) { return copies.contains(part); });
}

// Tells a part that is unreadable from a failure of the sink, which must not pass for damage.
class WatchedSink : public model::Sink {
 public:
  explicit WatchedSink(model::Sink& sink) : sink_(sink) {}
  bool wants(model::Table table) const override { return sink_.wants(table); }
  void on_rows(model::Table table, const std::byte* rows, size_t count) override {
    if (!sink_.wants(table)) return;
    inside = true;
    sink_.on_rows(table, rows, count);
    inside = false;
  }
  void promise(model::Promise promise) override {
    inside = true;
    sink_.promise(promise);
    inside = false;
  }

  bool inside = false;

 private:
  model::Sink& sink_;
};

}  // namespace

bool is_capture(const std::string& path) {
  if (!is_folder(path)) return is_part(path);
  const std::vector<std::string> files = list_folder(path);
  return std::any_of(files.begin(), files.end(), [](const std::string& file) {
    return is_part(file) || file.ends_with(kLaunchSuffix);
  });
}

std::vector<std::string> list_parts(const std::string& folder) {
  const std::vector<std::string> files = list_folder(folder);
  std::vector<std::string> parts;
  for (const std::string& file : files) {
    const bool is_finished_already =
        file.ends_with(kHeadSuffix) &&
        std::binary_search(files.begin(), files.end(), stem_of(file) + kPackedSuffix);
    if (is_part(file) && !is_finished_already) parts.push_back(file);
  }
  return parts;
}

Capture::Capture(const std::string& path, std::shared_ptr<Symbolizer> symbolizer)
    : path_(path), symbolizer_(std::move(symbolizer)) {
  if (!is_folder(path)) {
    parts_.push_back(path);
    return;
  }
  parts_ = list_parts(path);
  for (const std::string& file : list_folder(path)) {
    if (!file.ends_with(kLaunchSuffix)) continue;
    const LaunchFile& launch = launches_.emplace_back(LaunchFile::read(file));
    const model::Time first_offset = launches_[0].realtime_offset;  // unsigned, so damage wraps
    shift_of_host_.try_emplace(launch.host, launch.realtime_offset - first_offset);
    if (launch.staging.empty() || launch.host != host_name() || !is_folder(launch.staging))
      continue;
    for (const std::string& part : list_parts(launch.staging)) {
      if (!exists(join_path(path, file_name(stem_of(part)) + kPackedSuffix)))
        parts_.push_back(part);
    }
  }
  drop_copies(parts_, launches_);
}

void Capture::keep_launches_of(int rank) {
  if (rank < 0) return;
  std::erase_if(launches_,
                [rank](const LaunchFile& launch) { return rank_of_launch(launch.path) != rank; });
  std::erase_if(parts_, [this](const std::string& part) {
    const auto wrote_it = [&](const LaunchFile& launch) { return launch.owns(part); };
    return std::none_of(launches_.begin(), launches_.end(), wrote_it);
  });
}

void Capture::keep_share(size_t index, size_t count) {
  using Process = std::tuple<std::string, std::string, uint32_t>;  // launch, host and pid
  const auto process_of = [](const std::string& part) {
    const std::optional<PartName> name = parse_part_name(stem_of(part));
    return name ? Process(name->launch, name->host, name->pid) : Process();
  };
  std::map<Process, size_t> owners;
  for (const std::string& part : parts_) owners[process_of(part)] = 0;
  // A launcher's part, with pid 0, goes with its first process, of whose end it tells.
  size_t turn = 0;
  for (auto& [process, owner] : owners) {
    owner = turn % count;
    if (std::get<uint32_t>(process) != 0) ++turn;
  }
  std::erase_if(parts_, [&](const std::string& part) { return owners[process_of(part)] != index; });
  if (index != 0) launches_.clear();
  is_share_ = true;
}

uint64_t Capture::stored_bytes() const {
  uint64_t bytes = 0;
  for (const std::string& part : parts_) {
    for (const std::string& file : {part, stem_of(part) + kLogSuffix}) {
      std::error_code gone;  // a launcher may be finishing the part
      const uint64_t size = std::filesystem::file_size(file, gone);
      if (!gone) bytes += size;
    }
  }
  return bytes;
}

int64_t Capture::clock_shift(const std::string& part, model::Catalog& catalog) const {
  const std::optional<PartName> name = parse_part_name(stem_of(part));
  if (!name || shift_of_host_.empty()) return 0;
  const auto known = shift_of_host_.find(name->host);
  if (known != shift_of_host_.end()) return known->second;
  catalog.add_note(
      fmt::format("{} had no launcher, so its clock is not aligned with the others", name->host));
  return 0;
}

void Capture::account_for_launches(model::Catalog& catalog) const {
  for (const LaunchFile& launch : launches_) {
    for (const int error : launch.unrecorded_errors) {
      catalog.count_loss("unrecorded_processes");
      catalog.add_note(fmt::format("a process could not start its part: {}", std::strerror(error)));
      catalog.mark_incomplete();
    }
    name_missing_parts(launch, catalog);
    const bool is_elsewhere = !launch.staging.empty() && launch.host != host_name();
    if (!is_elsewhere || launch.moved) continue;
    catalog.mark_incomplete();
    catalog.add_note(
        fmt::format("the launcher on {} has not finished; its parts are in {} there, "
                    "and can be copied into this folder",
                    launch.host, launch.staging));
  }
}

void Capture::read_part(const std::string& part, model::Catalog& catalog, model::Sink& sink) {
  const int64_t shift = clock_shift(part, catalog);
  if (followed_ != nullptr && followed_->head_path() == part)
    return std::exchange(followed_, nullptr)->read(catalog, sink, shift);
  // A launcher may have finished the part since it was listed, from staging too.
  const std::string finished = stem_of(part) + kPackedSuffix;
  for (const std::string& path : {finished, join_path(path_, file_name(finished))}) {
    if (exists(path)) return read_packed_part(path, catalog, sink, shift);
  }
  if (part == finished) fail("{} is gone", part);
  read_raw_part(stem_of(part), *symbolizer_, catalog, sink, shift);
}

void Capture::read(model::Catalog& catalog, model::Sink& sink) {
  account_for_launches(catalog);
  WatchedSink watched(sink);
  size_t unreadable = 0;
  for (const std::string& part : parts_) {
    try {
      read_part(part, catalog, watched);
    } catch (const LaterVersionError&) {
      throw;
    } catch (const Error& error) {
      if (watched.inside || (++unreadable == parts_.size() && !is_share_)) throw;
      catalog.count_loss("unreadable_parts");
      catalog.add_note(error.what());
      catalog.mark_incomplete();
    }
    sink.promise(model::Promise::kEnd);
  }
  if (parts_.empty() && !is_share_ && catalog.notes().empty())
    fail("the capture in {} has no parts", path_);
}

}  // namespace waveprof::capture
