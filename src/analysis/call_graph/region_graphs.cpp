#include <algorithm>
#include <map>
#include <optional>

#include "analysis/call_graph/call_forest.h"
#include "analysis/call_graph/readings.h"

namespace waveprof::analysis {
namespace {

using Kind = Component::Kind;
using model::Span;
using NodeId = CallForest::NodeId;

// By thread, then by start, and from the outside in.
std::vector<const Span*> in_nesting_order(const model::Trace& trace) {
  std::vector<const Span*> spans;
  for (const Span& span : trace.spans) {
    if ((span.flags & Span::kMark) == 0) spans.push_back(&span);
  }
  std::sort(spans.begin(), spans.end(), [](const Span* a, const Span* b) {
    return std::tie(a->thread, a->start, b->end, a->depth) <
           std::tie(b->thread, b->start, a->end, b->depth);
  });
  return spans;
}

std::string_view program_name(std::string_view command) {
  const std::string_view program = command.substr(0, command.find(' '));
  return program.substr(program.rfind('/') + 1);
}

class RegionGraph {
 public:
  RegionGraph(const model::Trace& trace, const CallGraphOptions& options, Kind kind,
              std::string_view series_name)
      : trace_(trace), catalog_(trace.catalog), forest_(catalog_, options), kind_(kind) {
    if (!series_name.empty()) readings_.emplace(trace, series_name);
  }

  CallGraph graph(const std::vector<const Span*>& spans, std::string name,
                  std::string description) {
    add_programs();
    add_spans(spans);
    if (!readings_) add_call_totals();
    return forest_.graph(std::move(name), std::move(description), kind_);
  }

 private:
  void add(NodeId node, double elapsed, double change) {
    Values value;
    if (kind_ == Kind::kPercent) {
      value.add(elapsed > 0 ? 100 * change / elapsed : 0);
    } else {
      value.add(kind_ == Kind::kCalls ? 1 : readings_ ? change : elapsed);
    }
    forest_.add(node, value, elapsed);
  }

  void add_programs() {
    for (const model::Thread& thread : catalog_.all<model::Thread>()) {
      const model::Process& process = catalog_[thread.process];
      if (thread.tid != process.pid || process.start == 0 || process.end < process.start) continue;
      const model::ThreadId id = catalog_.id_of(thread);
      programs_[id] = forest_.call(forest_.root(id), program_name(catalog_[process.command]));
      add(programs_[id], process.end - process.start, readings_ ? readings_->whole_change(id) : 0);
    }
  }

  NodeId top(model::ThreadId thread) {
    const auto program = programs_.find(thread);
    return program != programs_.end() ? program->second : forest_.root(thread);
  }

  void add_spans(const std::vector<const Span*>& spans) {
    std::vector<std::pair<const Span*, NodeId>> open;
    for (const Span* span : spans) {
      // A start/stop range may overlap others, so it stands apart from the tree.
      const bool detached = (span->flags & Span::kDetached) != 0;
      const auto encloses = [span](const Span* outer) {
        return outer->thread == span->thread &&
               span->start + (span->end - span->start) / 2 < std::max(outer->end, outer->start + 1);
      };
      while (!detached && !open.empty() && !encloses(open.back().first)) open.pop_back();
      const NodeId parent = detached       ? forest_.root(span->thread)
                            : open.empty() ? top(span->thread)
                                           : open.back().second;
      const NodeId node = forest_.call(parent, catalog_[span->name]);
      add(node, span->end - span->start,
          readings_ ? readings_->change(span->thread, span->start, span->end) : 0);
      if (!detached) open.emplace_back(span, node);
    }
  }

  void add_call_totals() {
    for (const model::CallTotal& total : trace_.call_totals) {
      forest_.add(forest_.node_of(total.scope, top(total.thread)),
                  kind_ == Kind::kCalls ? Values::of(1, total.calls) : Values::of(total));
    }
  }

  const model::Trace& trace_;
  const model::Catalog& catalog_;
  CallForest forest_;
  Kind kind_;
  std::optional<Readings> readings_;
  std::map<model::ThreadId, NodeId> programs_;
};

}  // namespace

std::vector<CallGraph> region_call_graphs(const model::Trace& trace,
                                          const std::vector<const Component*>& components,
                                          const std::vector<std::string>& counters,
                                          const CallGraphOptions& options) {
  const std::vector<const Span*> spans = in_nesting_order(trace);
  std::vector<CallGraph> graphs;
  for (const Component* component : components) {
    if (component->kind == Kind::kCounters) continue;
    const std::string_view series = component->quantity ? series_of(*component->quantity).name : "";
    graphs.push_back(
        RegionGraph(trace, options, component->kind, series)
            .graph(spans, std::string(component->name), std::string(component->description)));
  }
  for (const std::string& counter : counters) {
    graphs.push_back(RegionGraph(trace, options, Kind::kCount, counter)
                         .graph(spans, "papi_" + counter, "The CPU counter " + counter));
  }
  return graphs;
}

}  // namespace waveprof::analysis
