#include "trace/linked_source.h"

#include <optional>

#include "trace/link/linker.h"
#include "trace/select/excerpt.h"
#include "trace/select/filter.h"
#include "trace/select/kernel_namer.h"
#include "trace/select/omission_rule.h"
#include "trace/select/owners.h"
#include "trace/select/ranges.h"
#include "trace/select/window.h"

namespace waveprof::trace {
namespace {

// The filters that a selection needs, in a row. It is built from the sink backwards.
class Chain {
 public:
  Chain(const Selection& selection, Catalog& catalog, Sink& sink)
      : catalog_(catalog), first_(&sink) {
    if (selection.renames_kernels()) prepend(KernelNamer(selection, catalog));
  }

  template <class Rule>
  void prepend(Rule rule) {
    const auto filter = std::make_shared<Filter<Rule>>(std::move(rule), catalog_, *first_);
    first_ = filter.get();
    finishers_.insert(finishers_.begin(), [filter] { filter->finish(); });
  }

  Sink& first() const { return *first_; }

  void finish() const {
    for (const auto& finish_filter : finishers_) finish_filter();
  }

 private:
  const Catalog& catalog_;
  Sink* first_;
  std::vector<std::function<void()>> finishers_;
};

// Holds the rows that a survey or the sink behind it will want.
class WaitingRows : public Trace {
 public:
  explicit WaitingRows(const Sink& sink) : sink_(sink) {}
  bool wants(Table table) const override {
    return (table >= Table::kSpans && table <= Table::kSamples) || sink_.wants(table);
  }

 private:
  const Sink& sink_;
};

}  // namespace

void LinkedSource::read(Catalog& catalog, Sink& sink) {
  if (!selection_.omissions) return read_selected(catalog, sink);
  Trace waiting;
  read_selected(catalog, waiting);
  Filter filter(OmissionRule(*selection_.omissions, waiting, catalog), catalog, sink);
  waiting.replay(filter);
  filter.finish();
}

void LinkedSource::read_selected(Catalog& catalog, Sink& sink) {
  if (selection_.has_window() || Survey::is_needed(selection_)) return read_part(catalog, sink);
  const Chain chain(selection_, catalog, sink);
  read_linked(reader_, catalog, chain.first());
  chain.finish();
}

void LinkedSource::read_part(Catalog& catalog, Sink& sink) {
  WaitingRows waiting(sink);
  Catalog& whole = waiting.catalog;
  Survey survey(selection_, whole);
  const bool rows_wait = Survey::is_needed(selection_) && !may_reread_;
  std::vector<Loss> counted_twice;
  if (rows_wait) {
    read_linked(reader_, whole, waiting);
    waiting.replay(survey);
  } else if (Survey::is_needed(selection_)) {
    read_linked(reader_, whole, survey);
    counted_twice = whole.losses();
  }
  survey.finish();

  const Window window(selection_, survey, whole);
  std::optional<OwnerRule> owners;
  if (selection_.has_owners()) owners.emplace(selection_, whole);
  const auto is_left_out = [&](Table table, uint32_t id) {
    if (!owners) return false;
    if (table == Table::kProcesses) return !owners->keeps(ProcessId{id});
    return table == Table::kThreads && !owners->keeps(ThreadId{id});
  };
  Excerpt excerpt(whole, catalog, sink, is_left_out, window.start(), window.end());
  Chain chain(selection_, whole, excerpt);
  if (!selection_.ranges.empty()) chain.prepend(RangeRule(selection_.ranges, survey, whole));
  if (selection_.has_window()) chain.prepend(window);
  if (owners) chain.prepend(*owners);

  rows_wait ? waiting.replay(chain.first()) : read_linked(reader_, whole, chain.first());
  chain.finish();
  excerpt.finish();
  counted_twice.resize(whole.losses().size());
  for (size_t i = 0; i < counted_twice.size(); ++i) {
    catalog.count_loss(whole.losses()[i].name, whole.losses()[i].count - counted_twice[i].count);
  }
}

Store LinkedSource::load() {
  Store store;
  read(store.catalog, store);
  return store;
}

}  // namespace waveprof::trace
