#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "analysis/findings/finding.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "base/text.h"
#include "report/stacks_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using analysis::Cast;
using analysis::Scene;
using analysis::StackGroup;
using analysis::Stance;
using model::Standstill;

constexpr size_t kMostHoldups = 5;
constexpr size_t kMostNames = 3;
// Of a run of libraries' native frames, the innermost say how it waits, and the outermost why.
constexpr ptrdiff_t kInnerFramesKept = 4;
constexpr ptrdiff_t kOuterFramesKept = 3;

std::string headline(const Cast& cast) {
  std::set<model::ProcessId> processes;
  for (const Stance& stance : cast.all()) processes.insert(cast.process_of(stance));
  std::string text = fmt::format("{} in {}", format_counted(cast.all().size(), "thread"),
                                 format_counted(processes.size(), "process"));
  if (cast.ranks().size() > 1) text += ", " + format_counted(cast.ranks().size(), "rank");
  const uint32_t signal = cast.scene.signal;
  if (signal != 0) {
    text +=
        fmt::format(", just before signal {} ({})", signal, strsignal(static_cast<int>(signal)));
  } else if (cast.scene.occasion == Scene::Occasion::kEnded) {
    text += ", before the program failed";
  } else if (cast.scene.occasion == Scene::Occasion::kCut) {
    text += ", where the recording stops";
  }
  return text;
}

// Where the group's own name does not give them.
std::string thread_names(const Cast& cast, const StackGroup& group) {
  if (group.threads.size() == 1 && !group.threads[0]->is_main) return "";
  std::vector<std::string> names;
  for (const Stance* stance : group.threads) {
    const std::string name = fmt::format("\"{}\"", cast.thread_name(*stance));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    if (names.size() <= kMostNames) continue;
    names.back() = "…";
    break;
  }
  const uint32_t tid = cast.catalog[group.threads[0]->row.thread].tid;
  const bool has_id = group.threads.size() > 1 || cast.name(group.threads).starts_with("process");
  return fmt::format(" [{}{}]", join(names, ", "), has_id ? "" : fmt::format(", {}", tid));
}

std::string group_title(const Cast& cast, const StackGroup& group) {
  const Stance& first = *group.threads[0];
  const bool is_one = group.threads.size() == 1;
  std::string text = analysis::capitalized(cast.name(group.threads)) + thread_names(cast, group) +
                     " " + (is_one ? first.phrase : analysis::in_plural(first.phrase));
  const Stance* holder = cast.holder_for(first);
  const auto has_same_holder = [&](const Stance* each) { return cast.holder_for(*each) == holder; };
  if (holder != nullptr && std::ranges::all_of(group.threads, has_same_holder)) {
    const bool is_join = first.doing == analysis::Doing::kThread;
    text += (is_join ? ": " : ", held by ") + cast.name(*holder);
  }
  if (first.has(Standstill::kHoldsGil))
    text += is_one ? ", and holds the GIL" : ", and hold the GIL";
  if (cast.scene.occasion != Scene::Occasion::kLive && first.is_stalled) {
    const Stance* shortest = std::ranges::min(group.threads, {}, &Stance::standing_ns);
    text += fmt::format(", for {}", format_duration(shortest->standing_ns()));
  }
  return text;
}

// A package's file is known by its path in the package.
std::string short_path(std::string_view path) {
  constexpr std::string_view kPackages = "-packages/";
  const size_t start = path.rfind(kPackages);
  if (start != std::string_view::npos) return std::string(path.substr(start + kPackages.size()));
  const size_t library = path.rfind("/lib/python");
  if (library == std::string_view::npos) return std::string(path);
  return std::string(path.substr(path.find('/', library + 5) + 1));
}

StacksOutline::Frame describe_frame(model::FrameId id, const model::Catalog& catalog) {
  const model::Frame& frame = catalog[id];
  const bool is_users = analysis::is_users_frame(frame, catalog);
  const bool is_managed = analysis::is_managed(frame);
  const std::string function(catalog[frame.function]);
  const std::string place = frame.line != 0 ? fmt::format("{}:{}", catalog[frame.file], frame.line)
                                            : std::string(catalog[frame.module]);
  const bool needs_folder = frame.line != 0 && (is_users || is_managed);
  return {id,
          function,
          place,
          is_managed ? function : elide(analysis::brief_name(function), kStackFunctionWidth),
          needs_folder ? short_path(place) : file_name(place),
          is_users};
}

// Every thread begins with these.
bool is_start_up(const model::Frame& frame, const model::Catalog& catalog) {
  const std::string module = file_name(catalog[frame.module]);
  return module.starts_with("libc.") || module.starts_with("libpthread") ||
         catalog[frame.function] == "_start";
}

std::vector<StacksOutline::Frame> describe_stack(model::StackId stack,
                                                 const model::Catalog& catalog) {
  using Frame = StacksOutline::Frame;
  std::vector<Frame> frames;
  for (const model::FrameId id : analysis::frames_of(stack, catalog)) {
    frames.push_back(describe_frame(id, catalog));
  }
  auto last = frames.end();
  while (last - frames.begin() > 1 && is_start_up(catalog[last[-1].id], catalog)) {
    (--last)->part = StacksOutline::Part::kStartUp;
  }
  const auto is_always_shown = [&](const Frame& frame) {
    return frame.is_users || analysis::is_managed(catalog[frame.id]);
  };
  for (auto run = frames.begin(); run != last;) {
    const auto end = std::max(run + 1, std::find_if(run, last, is_always_shown));
    if (end - run > kInnerFramesKept + kOuterFramesKept + 1) {
      for (Frame& frame : std::span(run + kInnerFramesKept, end - kOuterFramesKept)) {
        frame.part = StacksOutline::Part::kMiddle;
      }
    }
    run = end;
  }
  return frames;
}

std::string describe_gpu_work(const Cast& cast, const Standstill& work) {
  const model::Catalog& catalog = cast.catalog;
  const model::Device& device = catalog[work.device];
  const std::optional<uint32_t> rank = cast.rank_of(device.process);
  return fmt::format("{}, for {}: {} {}, GPU {}, stream {}", analysis::work_name(work, catalog),
                     format_duration(work.end - work.start), rank ? "rank" : "process",
                     rank.value_or(catalog[device.process].pid), device.index,
                     catalog[work.stream].number);
}

}  // namespace

StacksOutline outline_of(const StacksResult& result) {
  const Cast& cast = result.cast;
  StacksOutline outline{headline(cast), first_of(result.holdups, kMostHoldups)};
  for (const Standstill& work : cast.scene.gpu_work) {
    outline.gpu_work.push_back(describe_gpu_work(cast, work));
  }
  for (const StackGroup& group : result.groups) {
    outline.groups.push_back(
        {&group, group_title(cast, group), describe_stack(group.stack, cast.catalog)});
  }
  return outline;
}

}  // namespace waveprof::report
