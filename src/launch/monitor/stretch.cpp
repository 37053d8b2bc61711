#include "launch/monitor/stretch.h"

#include <fmt/chrono.h>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/units.h"
#include "capture/packed/reader.h"
#include "capture/packed/writer.h"
#include "capture/part_name.h"
#include "capture/raw/reader.h"
#include "capture/raw_layout.h"
#include "formats/capture/symbolizer.h"
#include "launch/host/tasks.h"
#include "launch/observer.h"
#include "model/shared_names.h"
#include "trace/linked_source.h"

namespace waveprof::launch {
namespace {

using Reason = Stretch::Reason;

constexpr std::string_view kWords[] = {"routine", "slow-step", "stall", "crash"};

// Adds the late step as a range, so that findings and timelines can point to it. It goes into the
// part of its process, where the linker ties GPU work to it as to any other.
class WithLateStep final : public model::Sink {
 public:
  WithLateStep(const Stretch& stretch, model::Catalog& catalog, model::Sink& next)
      : stretch_(stretch), catalog_(catalog), next_(next) {}

  bool wants(model::Table table) const override { return next_.wants(table); }
  void on_rows(model::Table table, const std::byte* rows, size_t count) override {
    next_.on_rows(table, rows, count);
  }

  void promise(model::Promise promise) override {
    if (promise == model::Promise::kAllSpans) add_range();
    next_.promise(promise);
  }

 private:
  void add_range() {
    const model::ProcessId process = catalog_.id_of(catalog_.all<model::Process>()[0]);
    const model::Span range{.start = stretch_.late_from,
                            .end = stretch_.late_from + stretch_.late_ns,
                            .value = stretch_.usual_ns,
                            .thread = catalog_.add(model::Thread{process, stretch_.tid}),
                            .name = catalog_.intern(model::kLateStep),
                            .domain = model::Domain::kRange,
                            .flags = model::Span::kDetached};
    next_.deliver<model::Span>({&range, 1});
  }

  const Stretch& stretch_;
  model::Catalog& catalog_;
  model::Sink& next_;
};

class Part final : public model::Source {
 public:
  Part(const std::string& path, capture::Symbolizer& symbolizer, const Stretch& stretch)
      : path_(path), symbolizer_(symbolizer), stretch_(stretch) {}

  void read(model::Catalog& catalog, model::Sink& sink) override {
    if (path_.ends_with(capture::kPackedSuffix)) {
      return capture::read_packed_part(path_, catalog, sink, 0);
    }
    const std::string stem = capture::stem_of(path_);
    const std::optional<capture::PartName> name = capture::parse_part_name(stem);
    const bool was_late =
        stretch_.tid != 0 && name && name->pid == stretch_.pid && !capture::has_successor(stem);
    WithLateStep with_late_step(stretch_, catalog, sink);
    capture::read_raw_part_since(stem, symbolizer_, catalog, was_late ? with_late_step : sink,
                                 stretch_.start);
  }

 private:
  const std::string& path_;
  capture::Symbolizer& symbolizer_;
  const Stretch& stretch_;
};

// A process that had ended before the stretch has no life left in it.
bool is_of_an_earlier_process(const model::Catalog& catalog, const Stretch& stretch) {
  const auto processes = catalog.all<model::Process>();
  return processes.size() == 1 && processes[0].end == stretch.start &&
         processes[0].start == stretch.start;
}

void copy_part(const std::string& path, const Stretch& stretch, capture::Symbolizer& symbolizer,
               const std::string& folder) {
  OutputFile file(join_path(folder, file_name(capture::stem_of(path)) + capture::kPackedSuffix));
  model::Catalog catalog;
  capture::PackedWriter writer(catalog, [&](std::string_view block) { file.write(block); });
  Part part(path, symbolizer, stretch);
  const trace::Selection window{.start = std::to_string(stretch.start),
                                .end = std::to_string(stretch.end)};
  trace::LinkedSource(part, window).read(catalog, writer);
  writer.finish();
  if (!is_of_an_earlier_process(catalog, stretch)) file.commit();
}

// Says why it was kept, and names the process even if that has no agent.
void write_account(const Stretch& stretch, const CaptureFolder& from, const std::string& folder) {
  constexpr uint32_t kPartNumber = 1'000'000'000;  // beyond those of the launcher's own parts
  const std::string name =
      file_name(from.part_stem("launcher", kPartNumber)) + capture::kPackedSuffix;
  Observer part({}, {join_path(folder, name), from.launch_id()});
  model::Catalog& catalog = part.catalog();
  catalog.add_note(describe(stretch));
  model::Process process = catalog[part.process(stretch.pid)];
  process.start = stretch.start;
  process.end = stretch.end;
  process.realtime_offset = from.launch_file().realtime_offset;
  if (stretch.reason != Reason::kCrash) process.command = catalog.intern(command_of(stretch.pid));
  catalog.add(process);
  part.finish();
}

// "2026-03-01T14.05.09-slow-step", in local time.
std::string folder_name(const Stretch& stretch, int64_t realtime_offset) {
  const model::Time time = stretch.late_from != 0 ? stretch.late_from : stretch.start;
  const auto seconds = static_cast<std::time_t>((time + realtime_offset) / 1'000'000'000);
  const int rank = job_place().rank;
  return fmt::format("{:%Y-%m-%dT%H.%M.%S}-{}{}", fmt::localtime(seconds),
                     kWords[model::index_of(stretch.reason)],
                     rank >= 0 ? fmt::format("-rank{}", rank) : "");
}

}  // namespace

std::string describe(const Stretch& stretch) {
  if (stretch.reason == Reason::kRoutine) return "this is a routine stretch of a monitored run";
  if (stretch.reason == Reason::kCrash) return "these are the last seconds of a run that failed";
  std::string text = stretch.reason == Reason::kSlowStep
                         ? "a step took " + format_duration(stretch.late_ns)
                         : "the program made no progress for " + format_duration(stretch.late_ns);
  if (stretch.usual_ns != 0) text += ", where a step takes " + format_duration(stretch.usual_ns);
  if (stretch.traced_from == 0) return text + ". Stacks were sampled, but nothing was traced";
  if (stretch.traced_from <= stretch.late_from) return text + ". It was traced from its start";
  return fmt::format("{}. Stacks were sampled throughout, and tracing began {} into it", text,
                     format_duration(stretch.traced_from - stretch.late_from));
}

std::string save_stretch(const Stretch& stretch, const std::vector<std::string>& parts,
                         const CaptureFolder& from, const std::string& shelf) {
  const std::string name = folder_name(stretch, from.launch_file().realtime_offset);
  const std::string unfinished = join_path(shelf, "." + name);
  std::string path = join_path(shelf, name);
  for (int twin = 2; exists(path); ++twin) path = fmt::format("{}/{}-{}", shelf, name, twin);
  try {
    make_folders(unfinished);
    const std::shared_ptr<capture::Symbolizer> symbolizer = formats::make_capture_symbolizer();
    for (const std::string& part : parts) {
      copy_part(part, stretch, *symbolizer, unfinished);
    }
    write_account(stretch, from, unfinished);
    move_file(unfinished, path);
  } catch (const Error&) {
    remove_tree(unfinished);
    throw;
  }
  return path;
}

}  // namespace waveprof::launch
