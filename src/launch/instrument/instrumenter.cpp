#include "launch/instrument/instrumenter.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/patch/rewrite.h"
#include "binary/tool_output.h"
#include "launch/instrument/plan_cache.h"

namespace waveprof::launch {

using binary::patch::ModulePlan;

Instrumenter::Instrumenter(const std::string& program, binary::patch::ProbeOptions options)
    : options_(std::move(options)), program_identity_(identity_of(program)) {
  const binary::ElfFile file = binary::patch::open_instrumentable(program);
  modules_.push_back(plan_program(file, absolute_path(program), options_));
}

bool Instrumenter::is_program(const std::string& path) const {
  return identity_of(path) == program_identity_;
}

const ModulePlan* Instrumenter::plan_library(const std::string& path, const std::string& readable) {
  const auto [known, is_new] = by_identity_.try_emplace(identity_of(readable));
  if (!is_new) return known->second;
  if (const std::string_view reason = options_.selection.why_internal(path); !reason.empty()) {
    skipped_[path] = reason;
    return nullptr;
  }
  try {
    if (binary::patch::embedded_image(binary::ElfFile(readable)) != nullptr) {
      skipped_[path] = "it has probes of its own";
      return nullptr;
    }
    const binary::ElfFile file = binary::patch::open_instrumentable(readable);
    const ModulePlan& plan = modules_.emplace_back(plan_module(file, path, options_, true));
    if (plan.image.empty()) skipped_[path] = "no pattern matches it or its symbols";
    if (!plan.image.empty() && plan.header().patches.count > 0) known->second = &plan;
  } catch (const Error& error) {
    warnings_.push_back(skipped_[path] = error.what());
  }
  return known->second;
}

void Instrumenter::plan_dependencies() {
  if (!wants_libraries()) return;
  for (const std::string& library : linked_libraries(program().path)) {
    plan_library(library, library);
  }
}

std::vector<std::string> linked_libraries(const std::string& path) {
  // The system's loader, unlike the one that the file names, runs none of the file's code.
  const std::string listing =
      binary::output_of({"/lib64/ld-linux-x86-64.so.2", "--list", path}).text;
  std::vector<std::string> libraries;
  for (const std::string_view line : split(listing, "\n")) {
    const size_t start = line.find(" => ");
    const size_t end = line.rfind(" (0x");
    if (start < end && end != std::string_view::npos) {
      libraries.push_back(absolute_path(line.substr(start + 4, end - start - 4)));
    }
  }
  return libraries;
}

}  // namespace waveprof::launch
