// Plans the probes of a program and of the libraries that it turns out to load.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "binary/patch/module_plan.h"
#include "launch/attach/attach.h"
#include "launch/plan.h"

namespace waveprof::launch {

class Instrumenter {
 public:
  // Plans `program`, which may be a library; an Error if it cannot be instrumented.
  Instrumenter(const std::string& program, binary::patch::ProbeOptions options);

  const binary::patch::ModulePlan& program() const { return modules_.front(); }
  bool is_program(const std::string& path) const;
  bool wants_libraries() const { return options_.selection.reaches_libraries(); }

  // Null for a library that gets no probes. `readable` is where we can open what `path` names.
  const binary::patch::ModulePlan* plan_library(const std::string& path,
                                                const std::string& readable);
  // The libraries that the program is linked to, without running it.
  void plan_dependencies();

  const std::deque<binary::patch::ModulePlan>& modules() const { return modules_; }
  // Libraries that were left alone as a whole, with the reason.
  const std::map<std::string, std::string>& skipped() const { return skipped_; }
  // Those of them that might have had selected functions.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  binary::patch::ProbeOptions options_;
  std::string program_identity_;
  std::deque<binary::patch::ModulePlan> modules_;
  std::map<std::string, const binary::patch::ModulePlan*> by_identity_;
  std::map<std::string, std::string> skipped_;
  std::vector<std::string> warnings_;
};

// Both load the probes library. `instrumenter` must outlive the recording.
void instrument_at_launch(Instrumenter& instrumenter, Plan& plan);
void instrument_on_attach(Instrumenter& instrumenter, Plan& plan, AttachTarget target);

// The libraries that the loader would give a program or library.
std::vector<std::string> linked_libraries(const std::string& path);

}  // namespace waveprof::launch
