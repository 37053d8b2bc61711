// Planning a large program takes longer than starting it, and people run the same one many times.
// So the newest plans that take every function are kept in ~/.cache/waveprof/probes.
#pragma once

#include <string>

#include "binary/patch/module_plan.h"

namespace waveprof::launch {

// The same under any of a file's names, and different once it has changed; "" if it is missing.
std::string identity_of(const std::string& path);

// As plan_module(), but through the cache where the options allow.
binary::patch::ModulePlan plan_program(const binary::ElfFile& file, const std::string& path,
                                       const binary::patch::ProbeOptions& options);

}  // namespace waveprof::launch
