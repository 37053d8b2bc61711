#include "trace/select/selection.h"

#include "formats/amd/vocabulary.h"
#include "formats/importer.h"
#include "trace/select/filter.h"
#include "trace/select/ranges.h"
#include "trace/select/window.h"

namespace waveprof::trace {
namespace {

class KernelNamer {
 public:
  KernelNamer(const Selection& selection, Catalog& catalog)
      : selection_(selection), catalog_(catalog) {}

  bool keep(const auto& /*row*/) const { return true; }

  bool keep(Kernel& kernel) {
    const StringId mangled = catalog_[kernel.symbol].mangled_name;
    if (selection_.rename_kernels && is_set(kernel.range)) {
      kernel.name = catalog_[kernel.range].name;
    } else if (selection_.truncate_kernels) {
      StringId& known = truncated_[index_of(kernel.name)];
      if (!is_set(known)) known = catalog_.intern(truncated_name(catalog_[kernel.name]));
      kernel.name = known;
    } else if (selection_.mangled_kernels && is_set(mangled)) {
      kernel.name = mangled;
    }
    return true;
  }

 private:
  const Selection& selection_;
  Catalog& catalog_;
  NumberMap<StringId> truncated_;
};

// Filters in a row, which is built from the sink backwards.
class Chain {
 public:
  Chain(const Catalog& catalog, Sink& sink) : catalog_(catalog), first_(&sink) {}

  template <class Rule>
  void prepend(Rule rule) {
    const auto filter = std::make_shared<Filter<Rule>>(std::move(rule), catalog_, *first_);
    first_ = filter.get();
    finishers_.insert(finishers_.begin(), [filter] { filter->finish(); });
  }

  void read(Source& source, Catalog& catalog) {
    source.read(catalog, *first_);
    for (const auto& finish : finishers_) finish();
  }

 private:
  const Catalog& catalog_;
  Sink* first_;
  std::vector<std::function<void()>> finishers_;
};

}  // namespace

void SelectedSource::read(Catalog& catalog, Sink& sink) {
  std::optional<Survey> survey;
  if (selection_.needs_ranges() || Window::needs_survey(selection_)) {
    survey.emplace(source_, catalog, selection_);
  }
  Chain chain(catalog, sink);
  if (selection_.mangled_kernels || selection_.truncate_kernels || selection_.rename_kernels) {
    chain.prepend(KernelNamer(selection_, catalog));
  }
  if (!selection_.ranges.empty()) chain.prepend(RangeRule(selection_.ranges, *survey, catalog));
  if (selection_.needs_ranges()) chain.prepend(RangeFinder(*survey, catalog));
  if (selection_.has_window())
    chain.prepend(Window(selection_, survey ? &*survey : nullptr, catalog));
  chain.read(source_, catalog);
}

}  // namespace waveprof::trace
