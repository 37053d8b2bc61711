#include "analysis/summary/sampled_functions.h"

#include <fmt/core.h>

#include <map>

#include "base/files.h"

namespace waveprof::analysis {
namespace {

// A name and, for Python, its file: every model has a `forward`.
using FunctionKey = std::pair<model::StringId, model::StringId>;

FunctionKey key_of(const model::Frame& frame) {
  const bool is_python = (frame.flags & model::Frame::kInterpreted) != 0;
  return {frame.function, is_python ? frame.file : model::StringId{}};
}

struct Tally {
  uint64_t self = 0;
  uint64_t total = 0;
  uint32_t last_stack = 0;  // so that recursion counts a sample once
  model::StringId module{};
  std::map<std::pair<model::StringId, uint32_t>, uint64_t> lines;
};

std::vector<SampledLine> lines_of(const model::Catalog& catalog, const Tally& tally) {
  std::vector<SampledLine> lines;
  lines.reserve(tally.lines.size());
  for (const auto& [place, samples] : tally.lines) {
    lines.push_back({fmt::format("{}:{}", catalog[place.first], place.second), samples});
  }
  return lines;
}

}  // namespace

std::vector<SampledFunction> sampled_functions(const model::Catalog& catalog,
                                               std::span<const uint64_t> samples) {
  std::map<FunctionKey, Tally> tallies;
  for (uint32_t leaf = 1; leaf < samples.size(); ++leaf) {
    if (samples[leaf] == 0) continue;
    const model::Frame& innermost = catalog[catalog[model::StackId{leaf}].frame];
    Tally& own = tallies[key_of(innermost)];
    own.self += samples[leaf];
    if (innermost.line != 0) own.lines[{innermost.file, innermost.line}] += samples[leaf];
    for (model::StackId stack{leaf}; model::is_set(stack); stack = catalog[stack].parent) {
      const model::Frame& frame = catalog[catalog[stack].frame];
      Tally& tally = tallies[key_of(frame)];
      if (tally.last_stack != leaf) tally.total += samples[leaf];
      tally.last_stack = leaf;
      if (catalog[frame.module] > catalog[tally.module]) tally.module = frame.module;
    }
  }
  std::vector<SampledFunction> functions;
  functions.reserve(tallies.size());
  for (const auto& [key, tally] : tallies) {
    const auto [name, python_file] = key;
    functions.push_back({.name = std::string(catalog[name]),
                         .module = model::is_set(python_file) ? std::string(catalog[python_file])
                                                              : file_name(catalog[tally.module]),
                         .is_python = model::is_set(python_file),
                         .lines = lines_of(catalog, tally),
                         .self_samples = tally.self,
                         .total_samples = tally.total});
  }
  return functions;
}

}  // namespace waveprof::analysis
