#include "formats/folded/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "base/files.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

using Lines = std::map<std::string, uint64_t>;

// The format has no escapes.
void append(std::string& line, std::string_view name) {
  if (!line.empty()) line += ';';
  line += name.empty() ? "[unknown]" : replace_all(printable(name), ";", ":");
}

// Ranges that are entered and never left make paths as long as the trace, and each line would
// repeat one. So of a very deep path only the outer part and the innermost name are written.
template <class Row>
class Paths {
 public:
  using Id = typename Row::Id;

  struct Path {
    Id outer;
    std::optional<StringId> innermost;  // if there is more inside `outer`

    auto operator<=>(const Path&) const = default;
  };

  // A parent comes before its children in the catalog.
  explicit Paths(const Catalog& catalog) : catalog_(catalog), outer_parts_(1) {
    std::vector<uint32_t> depths(1);
    for (const Row& row : catalog.all<Row>()) {
      depths.push_back(depths[index_of(row.parent)] + 1);
      const bool is_kept = depths.back() <= kMostDepth;
      outer_parts_.push_back(is_kept ? catalog.id_of(row) : outer_parts_[index_of(row.parent)]);
    }
  }

  Path of(Id id) const {
    const Id outer = outer_parts_[index_of(id)];
    return {outer, outer == id ? std::nullopt : std::optional(name_of(id))};
  }

  void append_to(std::string& line, const Path& path) const {
    std::vector<StringId> names;
    for (Id at = path.outer; is_set(at); at = catalog_[at].parent) names.push_back(name_of(at));
    for (auto name = names.rbegin(); name != names.rend(); ++name) append(line, catalog_[*name]);
    if (!path.innermost) return;
    append(line, "[...]");
    append(line, catalog_[*path.innermost]);
  }

 private:
  static constexpr uint32_t kMostDepth = 512;

  StringId name_of(ScopeId id) const { return catalog_[id].name; }
  StringId name_of(StackId id) const { return catalog_[catalog_[id].frame].function; }

  const Catalog& catalog_;
  std::vector<Id> outer_parts_;
};

Lines fold_samples(std::span<const ProcessTrace> traces) {
  const Catalog& catalog = traces[0].catalog;
  const Paths<Stack> stacks(catalog);
  std::map<std::pair<StringId, Paths<Stack>::Path>, uint64_t> counts;
  for (const ProcessTrace& trace : traces) {
    for (const Sample& sample : trace.samples) {
      counts[{sample.event, stacks.of(sample.stack)}] += std::max(sample.count, 1U);
    }
  }
  Lines lines;
  for (const auto& [key, count] : counts) {
    const auto& [event, stack] = key;
    std::string line;
    // Samples of other events than CPU time get a root of their own.
    if (is_set(event) || !is_set(stack.outer)) append(line, catalog[event]);
    stacks.append_to(line, stack);
    lines[line] += count;
  }
  return lines;
}

Lines fold_gpu_time(std::span<const ProcessTrace> traces) {
  using Path = Paths<Scope>::Path;
  const Catalog& catalog = traces[0].catalog;
  const Paths<Scope> scopes(catalog);
  std::map<std::tuple<Path, Path, std::string_view>, uint64_t> times;
  const auto add = [&](const auto& row, std::string_view name) {
    times[{scopes.of(row.range), scopes.of(row.caller), name}] += row.end - row.start;
  };
  for (const ProcessTrace& trace : traces) {
    for (const Kernel& row : trace.kernels) add(row, catalog[row.name]);
    for (const Copy& row : trace.copies) add(row, name_of(row.kind));
  }
  Lines lines;
  for (const auto& [key, nanoseconds] : times) {
    const auto& [range, caller, name] = key;
    std::string line;
    scopes.append_to(line, range);
    scopes.append_to(line, caller);
    append(line, name);
    lines[line] += nanoseconds;
  }
  return lines;
}

}  // namespace

std::vector<std::string> write_folded(std::span<const ProcessTrace> traces,
                                      const std::string& prefix) {
  std::vector<std::string> paths;
  for (const auto& [suffix, fold] :
       {std::pair(".folded", &fold_samples), std::pair("_gpu.folded", &fold_gpu_time)}) {
    const Lines lines = fold(traces);
    if (lines.empty()) continue;
    OutputFile file(paths.emplace_back(prefix + suffix));
    for (const auto& [line, weight] : lines) file.write(fmt::format("{} {}\n", line, weight));
    file.commit();
  }
  return paths;
}

}  // namespace waveprof::formats
