#include "formats/folded/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/files.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

using Lines = std::map<std::string, uint64_t>;

// The format has no escapes.
void prepend(std::string& line, std::string_view name) {
  const std::string frame = name.empty() ? "[unknown]" : replace_all(printable(name), ";", ":");
  line.insert(0, line.empty() ? frame : frame + ";");
}

void fold_samples(const ProcessTrace& trace, Lines& lines) {
  const Catalog& catalog = trace.catalog;
  std::map<std::pair<StringId, StackId>, uint64_t> counts;
  for (const Sample& sample : trace.samples) {
    counts[{sample.event, sample.stack}] += std::max(sample.count, 1U);
  }
  for (const auto& [key, count] : counts) {
    std::string line;
    for (StackId at = key.second; is_set(at); at = catalog[at].parent) {
      prepend(line, catalog[catalog[catalog[at].frame].function]);
    }
    // Samples of other events than CPU time get a root of their own.
    if (line.empty() || is_set(key.first)) prepend(line, catalog[key.first]);
    lines[line] += count;
  }
}

void fold_gpu_time(const ProcessTrace& trace, Lines& lines) {
  const Catalog& catalog = trace.catalog;
  std::map<std::tuple<ScopeId, ScopeId, std::string_view>, uint64_t> times;
  for (const Kernel& row : trace.kernels) {
    times[{row.range, row.caller, catalog[row.name]}] += row.end - row.start;
  }
  for (const Copy& row : trace.copies) {
    times[{row.range, row.caller, name_of(row.kind)}] += row.end - row.start;
  }
  for (const auto& [key, nanoseconds] : times) {
    const auto& [range, caller, name] = key;
    std::string line;
    prepend(line, name);
    for (const ScopeId scope : {caller, range}) {
      for (ScopeId at = scope; is_set(at); at = catalog[at].parent) {
        prepend(line, catalog[catalog[at].name]);
      }
    }
    lines[line] += nanoseconds;
  }
}

}  // namespace

std::vector<std::string> write_folded(std::span<const ProcessTrace> traces,
                                      const std::string& prefix) {
  std::vector<std::string> paths;
  for (const auto& [suffix, fold] :
       {std::pair(".folded", &fold_samples), std::pair("_gpu.folded", &fold_gpu_time)}) {
    Lines lines;
    for (const ProcessTrace& trace : traces) fold(trace, lines);
    if (lines.empty()) continue;
    OutputFile file(paths.emplace_back(prefix + suffix));
    for (const auto& [line, weight] : lines) file.write(fmt::format("{} {}\n", line, weight));
    file.commit();
  }
  return paths;
}

}  // namespace waveprof::formats
