#include "trace/link/instances.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "trace/link/forward.h"

namespace waveprof::trace {
namespace {

// Spans nest within their kind. Across kinds they may cross by the rounding of their times.
enum class Kind : uint8_t { kRange, kOperator, kCall, kApi };
constexpr size_t kKinds = 4;

Kind kind_of(Domain domain) {
  if (is_range(domain)) return Kind::kRange;
  if (domain == Domain::kOperator) return Kind::kOperator;
  return is_call(domain) ? Kind::kCall : Kind::kApi;
}

// A launch belongs to whatever is open at the moment of its start, so a call into an API comes last
// among spans that start together. Of others the longer is the outer, and then the one that ended
// later in the recording.
bool starts_first(const Store& store, SpanId first, SpanId second) {
  const Span& a = store[first];
  const Span& b = store[second];
  return std::tuple(a.start, is_api(a.domain), b.end, second) <
         std::tuple(b.start, is_api(b.domain), a.end, first);
}

// Takes spans in the order in which they start, and keeps those that are open on each thread.
class InstanceLinker {
 public:
  InstanceLinker(const Store& store, const Autograd& autograd)
      : store_(store),
        autograd_(autograd),
        links_(store.spans.size() + 1),
        threads_(store.catalog.table<Thread>().size()) {}

  void add(SpanId id) {
    const Span& span = store_[id];
    const ThreadId waiter = autograd_.waiter_for(span.thread, span.start);
    SpanLinks& links = links_[index_of(id)];
    if (is_set(waiter)) take_open_spans(waiter, span, links);
    take_open_spans(span.thread, span, links);
    if ((span.flags & Span::kMark) != 0) return;
    threads_[index_of(span.thread)][index_of(kind_of(span.domain))].push_back(id);
  }

  SpillVector<SpanLinks> take_links() { return std::move(links_); }

 private:
  using Stack = std::vector<SpanId>;

  void take_open_spans(ThreadId thread, const Span& span, SpanLinks& links) {
    SpanId around[kKinds] = {};
    SpanId parent{};
    for (size_t kind = 0; kind < kKinds; ++kind) {
      around[kind] = innermost(threads_[index_of(thread)][kind], span);
      if (is_set(around[kind]) && (!is_set(parent) || starts_first(store_, parent, around[kind]))) {
        parent = around[kind];
      }
    }
    const auto take = [](SpanId& link, SpanId found) {
      if (is_set(found)) link = found;
    };
    take(links.parent, parent);
    take(links.range, around[index_of(Kind::kRange)]);
    take(links.op, around[index_of(Kind::kOperator)]);
    take(links.call, around[index_of(Kind::kCall)]);
  }

  // As for the paths of GPU work, a span is inside those that are open when it starts.
  SpanId innermost(Stack& open, const Span& span) const {
    const auto has_ended = [&](const Span& other) {
      return other.end < span.start || (other.end == span.start && span.end > span.start);
    };
    while (!open.empty() && has_ended(store_[open.back()])) open.pop_back();
    return open.empty() ? SpanId{} : open.back();
  }

  const Store& store_;
  const Autograd& autograd_;
  SpillVector<SpanLinks> links_;
  std::vector<std::array<Stack, kKinds>> threads_;
};

}  // namespace

SpillVector<SpanLinks> link_spans(const Store& store, const Autograd& autograd) {
  SpillVector<SpanId> order;
  for (const Span& span : store.spans) order.push_back(store.id_of(span));
  std::sort(order.begin(), order.end(),
            [&](SpanId a, SpanId b) { return starts_first(store, a, b); });
  InstanceLinker linker(store, autograd);
  for (const SpanId id : order) linker.add(id);
  SpillVector<SpanLinks> links = linker.take_links();
  link_forward_operators(store, autograd, order, links);
  return links;
}

}  // namespace waveprof::trace
