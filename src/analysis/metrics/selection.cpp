#include "analysis/metrics/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/kernel_name.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

using formats::Dispatches;
using Words = std::vector<std::string>;

struct IdRange {
  std::string word;
  uint64_t first;
  uint64_t last;
};

// "3", "3:5", "3-5" or ">3"; commas may separate several.
std::vector<IdRange> parse_ids(const Words& words, std::string_view what) {
  std::vector<IdRange> ranges;
  for (const std::string& word : words) {
    if (split(word, ",").empty()) fail_usage("expected a {} id, found '{}'", what, word);
    for (const std::string_view piece : split(word, ",")) {
      const std::string_view text = trim(piece);
      const size_t dash = text.find_first_of(":-");
      auto first = parse_unsigned(text.substr(0, dash));
      auto last = dash == text.npos ? first : parse_unsigned(text.substr(dash + 1));
      if (text.starts_with('>')) {
        first = parse_unsigned(trim(text.substr(1)));
        last = first && ++*first != 0 ? std::optional(UINT64_MAX) : std::nullopt;
      }
      if (!first || !last || *first > *last) {
        fail_usage("'{}' is not a {} id or a range of them; --list-stats shows the ids", text,
                   what);
      }
      ranges.push_back({std::string(text), *first, *last});
    }
  }
  return ranges;
}

// Keeps the items whose id is in one of the ranges.
void keep_ids(RowList& items, const Words& words, std::string_view what,
              const std::function<uint64_t(uint32_t)>& id_of) {
  const std::vector<IdRange> ranges = parse_ids(words, what);
  if (ranges.empty()) return;
  std::vector<uint64_t> ids(items.size());
  std::transform(items.begin(), items.end(), ids.begin(), id_of);
  std::sort(ids.begin(), ids.end());
  for (const IdRange& range : ranges) {
    const auto next = std::lower_bound(ids.begin(), ids.end(), range.first);
    if (next != ids.end() && *next <= range.last) continue;
    fail_usage("there is no {} {}; {}, as --list-stats shows", what, range.word,
               ids.front() == ids.back()
                   ? fmt::format("the only id is {}", ids.front())
                   : fmt::format("the ids run from {} to {}", ids.front(), ids.back()));
  }
  std::erase_if(items, [&](uint32_t item) {
    const uint64_t id = id_of(item);
    return std::none_of(ranges.begin(), ranges.end(), [id](const IdRange& range) {
      return range.first <= id && id <= range.last;
    });
  });
}

// An operator owns the kernels of those that it calls, so every stretch of the path is tried.
bool passes_through(const std::string& path, const std::string& glob) {
  for (size_t start = 0; start < path.size();
       start = std::min(path.find('/', start), path.size()) + 1) {
    if (fnmatch(glob.c_str(), path.c_str() + start, FNM_LEADING_DIR) == 0) return true;
  }
  return false;
}

void keep_operators(RowList& rows, const Dispatches& table, const Words& globs) {
  if (globs.empty()) return;
  if (table.operator_paths.size() == 1) {
    fail("the workload has no operators; profile it with --torch-trace or --triton-trace");
  }
  std::vector<bool> matches;
  matches.reserve(table.operator_paths.size());
  for (const std::string& path : table.operator_paths) {
    matches.push_back(std::any_of(globs.begin(), globs.end(), [&](const std::string& glob) {
      return passes_through(path, glob);
    }));
  }
  std::erase_if(rows, [&](uint32_t row) { return !matches[table.rows[row].operator_path]; });
  if (rows.empty()) {
    fail_usage("no operator matches '{}'; --list-torch-operators shows them", join(globs, "', '"));
  }
}

void add_up_times(TopKernel& kernel, const formats::Column* durations) {
  std::vector<double> times;
  for (const uint32_t row : kernel.rows) {
    if (durations != nullptr && !std::isnan((*durations)[row])) times.push_back((*durations)[row]);
  }
  std::sort(times.begin(), times.end());
  kernel.total = std::accumulate(times.begin(), times.end(), 0.0);
  kernel.mean = times.empty() ? NAN : kernel.total / static_cast<double>(times.size());
  kernel.median =
      times.empty() ? NAN : (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

std::vector<TopKernel> rank_kernels(const Dispatches& table, const RowList& rows) {
  std::vector<TopKernel> kernels(table.kernel_names.size());
  for (const uint32_t row : rows) kernels[table.rows[row].kernel].rows.push_back(row);
  double total = 0;
  for (size_t i = 0; i < kernels.size(); ++i) {
    kernels[i].stored_name = table.kernel_names[i];
    kernels[i].name = readable_kernel_name(kernels[i].stored_name);
    add_up_times(kernels[i], table.find(formats::kDurationColumn));
    total += kernels[i].total;
  }
  std::erase_if(kernels, [](const TopKernel& kernel) { return kernel.rows.empty(); });
  for (TopKernel& kernel : kernels) kernel.share = total > 0 ? kernel.total / total : NAN;
  std::sort(kernels.begin(), kernels.end(), [](const TopKernel& a, const TopKernel& b) {
    return a.total != b.total ? a.total > b.total : a.stored_name < b.stored_name;
  });
  return kernels;
}

RowList first_numbers(size_t count) {
  RowList numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

void select_dispatches(Study& study) {
  const Dispatches& table = study.workload.dispatches;
  const Selection& selection = study.options.selection;
  RowList rows = first_numbers(table.rows.size());
  keep_ids(rows, selection.gpus, "GPU", [&](uint32_t row) { return table.rows[row].gpu; });
  keep_ids(rows, selection.dispatches, "dispatch",
           [&](uint32_t row) { return table.rows[row].id; });
  keep_operators(rows, table, selection.operators);
  study.kernels = rank_kernels(table, rows);

  RowList chosen = first_numbers(study.kernels.size());
  keep_ids(chosen, selection.kernels, "kernel", [](uint32_t place) { return place; });
  for (TopKernel& kernel : study.kernels) kernel.selected = false;
  for (const uint32_t place : chosen) {
    TopKernel& kernel = study.kernels[place];
    kernel.selected = true;
    study.rows.insert(study.rows.end(), kernel.rows.begin(), kernel.rows.end());
  }
  std::sort(study.rows.begin(), study.rows.end());
}

}  // namespace waveprof::metrics
