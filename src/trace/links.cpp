#include "trace/links.h"

#include "formats/process_trace.h"
#include "trace/link/instances.h"
#include "trace/link/waits.h"

namespace waveprof::trace {

Links::Links(const Store& store) : store_(store), work_(store.work_count() + 1) {
  Launches launches;
  Autograd autograd(store.catalog);
  for (const Span& span : store.spans) {
    if (span.correlation != 0) launches[owner_of(store.catalog, span)].add(span, store.id_of(span));
    if (!is_api(span.domain)) autograd.add(span);
  }
  autograd.finish(launches);
  spans_ = link_spans(store, autograd);

  const auto find_launch = [&](const auto& work) {
    const Launch* launch =
        launches[owner_of(store.catalog, work)].find(work.correlation, work.start);
    if (launch != nullptr) work_[index_of(store.id_of(work))].launch = launch->span;
  };
  std::for_each(store.kernels.begin(), store.kernels.end(), find_launch);
  std::for_each(store.copies.begin(), store.copies.end(), find_launch);
  dependencies_ = link_waits(store.catalog, store, launches, work_);
}

const Arguments& Links::arguments_of(SpanId id) {
  const StringId details = is_set(id) ? store_[id].details : StringId{};
  const auto [known, is_new] = arguments_.try_emplace(details);
  if (is_new && is_set(details)) known->second = parse_arguments(store_.catalog[details]);
  return known->second;
}

}  // namespace waveprof::trace
