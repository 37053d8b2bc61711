#include "trace/open.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "capture/capture.h"
#include "formats/threadtrace/trace_files.h"
#include "formats/workload/folder.h"
#include "trace/passes/joined_passes.h"
#include "trace/workload/kernel_detail.h"
#include "trace/workload/workload_rows.h"
#include "trace/workload/workload_selection.h"

namespace waveprof::trace {
namespace {

// A capture's rows take some 40 times its size in memory, and it is far quicker to walk its mapped
// files again than to hold them. Other formats are slow to parse, so their rows always wait.
bool is_worth_rereading(const Inputs& inputs) {
  constexpr uint64_t kLargestHeldBytes = 1 << 20;
  uint64_t bytes = 0;
  for (const Input& input : inputs.files()) {
    if (!input.is("capture")) return false;
    bytes += capture::Capture(input.path, nullptr).stored_bytes();
  }
  return bytes > kLargestHeldBytes;
}

// The rows of all inputs, before they are linked and selected.
class AllRows : public Source {
 public:
  AllRows(Inputs& inputs, bool joins_passes) : inputs_(inputs), joins_passes_(joins_passes) {}

  void read(Catalog& catalog, Sink& sink) override {
    joins_passes_ ? JoinedPasses(inputs_).read(catalog, sink) : inputs_.read(catalog, sink);
    for (const Input& input : inputs_.files_of(Content::kWorkload))
      read_workload(input.readable_path, catalog, sink);
  }

 private:
  static void read_workload(const std::string& folder, Catalog& catalog, Sink& sink) {
    const std::vector<std::string> samples = workload_samples(folder);
    if (!samples.empty() && !has_counter_files(folder)) return Inputs(samples).read(catalog, sink);
    if (!samples.empty() && sink.wants(Table::kPcSamples)) {
      catalog.add_note(fmt::format("the workload's PC samples are a run of their own, in {}",
                                   join(samples, ", ")));
    }
    OpenWorkload opened = OpenWorkload::of_folder(folder);
    opened.read_dispatches(sink.wants(Table::kCounterValues) ? WantedCounters{kEveryCounter}
                                                             : WantedCounters{});
    for (const std::string& note : opened.workload.notes) catalog.add_note(note);
    deliver_dispatches(opened.workload, catalog, sink);
  }

  Inputs& inputs_;
  bool joins_passes_;
};

std::vector<std::string> paths_of(const std::vector<Input>& files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const Input& input : files) paths.push_back(input.path);
  return paths;
}

}  // namespace

Recording::Recording(Inputs inputs, Selection selection, Purpose purpose)
    : inputs_(std::move(inputs)),
      selection_(std::move(selection)),
      purpose_(purpose),
      joins_passes_(purpose != Purpose::kExport && may_have_passes(inputs_.files())) {}

void Recording::read(Catalog& catalog, Sink& sink) {
  for (const Input& input : inputs_.files_of(Content::kWorkload))
    check_workload_selection(input.path, selection_);
  const bool may_reread =
      selection_.changes_anything() && !joins_passes_ && is_worth_rereading(inputs_);
  AllRows rows(inputs_, joins_passes_);
  LinkedSource(rows, selection_, may_reread).read(catalog, sink);
}

Store Recording::load() {
  Store store;
  read(store.catalog, store);
  return store;
}

std::vector<std::string> Recording::named_paths() const {
  std::vector<std::string> paths;
  for (const Input& input : files()) {
    if (paths.empty() || paths.back() != input.named_as) paths.push_back(input.named_as);
  }
  return paths;
}

std::string Recording::name() const {
  return join(named_paths(), ", ");
}

bool Recording::has(Content content) const {
  return std::any_of(files().begin(), files().end(),
                     [&](const Input& input) { return input.format->content == content; });
}

Recording Recording::part(std::vector<Input> files) const {
  return {Inputs(std::move(files)), selection_, purpose_};
}

std::vector<OpenWorkload> Recording::workloads() const {
  std::vector<OpenWorkload> opened;
  for (const Input& input : inputs_.files_of(Content::kWorkload))
    opened.push_back(OpenWorkload::of_folder(input.readable_path, selection_));
  return opened;
}

ThreadTraceFiles Recording::thread_traces(ThreadTraceInputs code) const {
  code.paths = paths_of(inputs_.files_of(Content::kWaves));
  if (selection_.changes_anything() && !code.paths.empty()) {
    fail_usage(
        "{} has a thread trace, in which nothing can be selected; name the .att files of "
        "the dispatches that you want",
        code.paths[0]);
  }
  return find_thread_traces(code);
}

OpenWorkload Recording::as_workload() {
  constexpr size_t kMostNamed = 4;
  const std::vector<std::string> folders = paths_of(inputs_.files_of(Content::kWorkload));
  if (folders.size() > 1) {
    fail("{} holds several workloads; name one: {}{}", name(),
         join(std::span(folders).first(std::min(folders.size(), kMostNamed)), ", "),
         folders.size() > kMostNamed ? ", ..." : "");
  }
  if (folders.size() == 1) return std::move(workloads()[0]);
  Catalog catalog;
  KernelDetail detail(catalog);
  LinkedSource(inputs_, selection_).read(catalog, detail);
  return detail.as_workload({.path = name()});
}

Recording open(const std::vector<std::string>& paths, Selection selection, Purpose purpose) {
  Waves waves = Waves::kRefused;
  if (purpose == Purpose::kEverything) waves = Waves::kToo;
  if (purpose == Purpose::kWaves) waves = Waves::kOnly;
  return {Inputs(paths, waves), std::move(selection), purpose};
}

}  // namespace waveprof::trace
