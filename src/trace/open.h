// Every command opens its inputs here, so that an answer never depends on their format. An input
// is a trace, a workload that `profile` wrote, or a thread trace.
#pragma once

#include <string>
#include <vector>

#include "formats/input.h"
#include "trace/linked_source.h"

namespace waveprof::formats {
struct ThreadTraceFiles;
struct ThreadTraceInputs;
}  // namespace waveprof::formats

namespace waveprof::trace {

class OpenWorkload;

enum class Purpose {
  kEvents,      // the passes of a counter collection are shown as one run
  kExport,      // they stay apart, so that nothing is lost
  kEverything,  // as kEvents, and thread traces are taken too
  kWaves,       // only thread traces, and their code
};

// Inputs that are recognised and not yet read.
class Recording : public Source {
 public:
  Recording(Inputs inputs, Selection selection, Purpose purpose = Purpose::kEvents);

  // The events of the traces, and the joined dispatches of the workloads. A command calls one of
  // these two, once.
  void read(Catalog& catalog, Sink& sink) override;
  Store load();

  // For a command that treats the three kinds of input apart.
  bool has(Content content) const;
  Recording traces() const { return part(inputs_.files_of(Content::kEvents)); }
  std::vector<OpenWorkload> workloads() const;
  // `code` says where their code is, if not beside them.
  ThreadTraceFiles thread_traces(ThreadTraceInputs code) const;
  // The one workload among the inputs, or else the traces' kernels, which are then read.
  OpenWorkload as_workload();

  const std::vector<Input>& files() const { return inputs_.files(); }
  // Some of those files, with the same selection.
  Recording part(std::vector<Input> files) const;
  // The paths that the files were found under, as the user gave them; and those as one text.
  std::vector<std::string> named_paths() const;
  std::string name() const;
  const Selection& selection() const { return selection_; }
  // If so, read() may give other rows than the files have, even without a selection.
  bool joins_passes() const { return joins_passes_; }
  // What the command should say of how the inputs were chosen.
  const std::vector<std::string>& warnings() const { return inputs_.warnings(); }
  const std::vector<std::string>& notes() const { return inputs_.notes(); }

 private:
  Inputs inputs_;
  Selection selection_;
  Purpose purpose_;
  bool joins_passes_;
};

Recording open(const std::vector<std::string>& paths, Selection selection = {},
               Purpose purpose = Purpose::kEvents);

}  // namespace waveprof::trace
