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
constexpr size_t kFunctionWidth = 48;
// Of a run of libraries' native frames, the innermost say how it waits, and the outermost why.
constexpr size_t kInnerFramesKept = 4;
constexpr size_t kOuterFramesKept = 3;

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
  return text + "\n";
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
  return text + (group.is_odd ? "  <- look here" : "");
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

std::string frame_line(const model::Frame& frame, const model::Catalog& catalog, bool in_full) {
  const bool is_users = analysis::is_users_frame(frame, catalog);
  std::string function(catalog[frame.function]);
  std::string where = frame.line != 0 ? fmt::format("{}:{}", catalog[frame.file], frame.line)
                                      : std::string(catalog[frame.module]);
  if (!in_full) {
    if (!analysis::is_managed(frame))
      function = elide(analysis::brief_name(function), kFunctionWidth);
    const bool needs_folder = frame.line != 0 && (is_users || analysis::is_managed(frame));
    where = needs_folder ? short_path(where) : file_name(where);
  }
  function = printable(function);
  function.append(kFunctionWidth - std::min(kFunctionWidth, characters(function)), ' ');
  return fmt::format("  {} {}", is_users ? '>' : ' ', trim(function + "  " + printable(where))) +
         "\n";
}

// Every thread begins with these.
bool is_start_up(const model::Frame& frame, const model::Catalog& catalog) {
  const std::string module = file_name(catalog[frame.module]);
  return module.starts_with("libc.") || module.starts_with("libpthread") ||
         catalog[frame.function] == "_start";
}

std::string stack_lines(model::StackId stack, const model::Catalog& catalog, bool in_full) {
  std::vector<model::FrameId> frames = analysis::frames_of(stack, catalog);
  if (frames.empty()) return "    [no stack]\n";
  while (!in_full && frames.size() > 1 && is_start_up(catalog[frames.back()], catalog)) {
    frames.pop_back();
  }
  const auto is_always_shown = [&](model::FrameId id) {
    return in_full || analysis::is_managed(catalog[id]) ||
           analysis::is_users_frame(catalog[id], catalog);
  };
  std::string text;
  for (auto run = frames.begin(); run != frames.end();) {
    const auto end = std::max(run + 1, std::find_if(run, frames.end(), is_always_shown));
    const size_t length = end - run;
    const size_t left_out = length - std::min(length, kInnerFramesKept + kOuterFramesKept);
    for (size_t index = 0; index < length; ++index) {
      if (index == kInnerFramesKept && left_out > 1) {
        text += fmt::format("    … {} more\n", left_out);
        index += left_out;
      }
      text += frame_line(catalog[run[static_cast<ptrdiff_t>(index)]], catalog, in_full);
    }
    run = end;
  }
  return text;
}

std::string gpu_work_lines(const Cast& cast) {
  const model::Catalog& catalog = cast.catalog;
  std::string text = cast.scene.gpu_work.empty() ? "" : "\nUnfinished on the GPU\n";
  for (const Standstill& work : cast.scene.gpu_work) {
    const model::Device& device = catalog[work.device];
    const std::optional<uint32_t> rank = cast.rank_of(device.process);
    text += fmt::format(
        "    {}, for {}: {} {}, GPU {}, stream {}\n", printable(analysis::work_name(work, catalog)),
        format_duration(work.end - work.start), rank ? "rank" : "process",
        rank.value_or(catalog[device.process].pid), device.index, catalog[work.stream].number);
  }
  return text;
}

}  // namespace

std::string stacks_text(const StacksResult& result, bool in_full) {
  const Cast& cast = result.cast;
  const size_t width = terminal_width();
  std::string text = headline(cast);
  for (const analysis::Holdup& holdup : first_of(result.holdups, kMostHoldups)) {
    text += "\n" + wrap(holdup.title, 0, width);
    if (!holdup.account.empty()) text += wrap(holdup.account, 2, width);
  }
  text += gpu_work_lines(cast);
  for (const StackGroup& group : result.groups) {
    text += "\n" + printable(group_title(cast, group)) + "\n";
    text += stack_lines(group.stack, cast.catalog, in_full);
  }
  if (!result.notes.empty()) text += "\n";
  for (const std::string& note : result.notes) text += wrap("Note: " + note, 0, width);
  return text;
}

}  // namespace waveprof::report
