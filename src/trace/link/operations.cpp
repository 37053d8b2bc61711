#include "trace/link/operations.h"

#include <algorithm>
#include <tuple>

namespace waveprof::trace {
namespace {

constexpr uint32_t kMarkedLevels = 31;

// A span's end is outside it, unless what is asked about takes no time.
void close_all_before(auto& open, Time time, bool is_instant) {
  while (!open.empty() && (open.back().end < time || (open.back().end == time && !is_instant))) {
    open.pop_back();
  }
}

}  // namespace

void OperationLinker::add(const Span& span) {
  const bool is_python = span.domain == Domain::kPython;
  has_operators_ |= !is_python;
  threads_[span.thread].spans.emplace_back(span.start, span.end, span.value, span.name,
                                           span.details, span.site, is_python,
                                           is_backward_node(catalog_, span));
}

void OperationLinker::add_captured(const Span& launch) {
  origins_[catalog_[launch.thread].process][launch.value] = launch.correlation;
}

uint64_t OperationLinker::origin_of(ProcessId process, uint64_t node) const {
  const auto nodes = origins_.find(process);
  if (nodes == origins_.end()) return 0;
  const auto found = nodes->second.find(node);
  return found == nodes->second.end() ? 0 : found->second;
}

void OperationLinker::find_calls(Launches& launches) {
  if (has_operators_) {
    for (auto& [id, thread] : threads_) {
      std::reverse(thread.spans.begin(), thread.spans.end());
      std::stable_sort(thread.spans.begin(), thread.spans.end(), [](const auto& a, const auto& b) {
        return std::tie(a.start, b.end, b.is_python) < std::tie(b.start, a.end, a.is_python);
      });
    }
    for (auto& [process, of_process] : launches) {
      for (Launch& launch : of_process.by_time()) {
        advance(launch.thread, launch.time);
        OfThread& thread = threads_[launch.thread];
        close_all_before(thread.operators, launch.time, launch.is_instant);
        close_all_before(thread.python, launch.time, launch.is_instant);
        launch.call = open_call(thread);
      }
    }
  }
  for (auto& [id, thread] : threads_) thread = {};
}

void OperationLinker::advance(ThreadId id, Time time) {
  OfThread& thread = threads_[id];
  while (thread.next < thread.spans.size() && thread.spans[thread.next].start <= time) {
    enter(id, thread, thread.spans[thread.next++]);
  }
}

void OperationLinker::enter(ThreadId id, OfThread& thread, const HeldSpan& span) {
  // Times are rounded, so a span may seem to begin just before the one before it ends.
  const Time middle = span.start + (std::max(span.start, span.end) - span.start) / 2;
  close_all_before(thread.operators, middle, span.start == span.end);
  close_all_before(thread.python, middle, span.start == span.end);
  if (span.is_python) {
    const PythonSites::Context outer = thread.python.empty() ? 0 : thread.python.back().context;
    return thread.python.push_back({span.start, span.end, python_.inside(outer, span.name)});
  }
  OpenOperator* outer = thread.operators.empty() ? nullptr : &thread.operators.back();
  Operation row{.name = span.name, .details = span.details};
  if (span.is_backward || (outer != nullptr && outer->row.flags != 0)) {
    row.flags = Operation::kBackward;
  }
  if (span.is_backward) {
    row.site = forward_site(id, span);
    // The engine's call of a node goes on to sum gradients, and may lack the node's number.
    const bool is_called_by_engine = outer != nullptr && outer->row.flags != 0;
    if (is_called_by_engine && !is_set(outer->row.site)) outer->row.site = row.site;
  } else {
    row.site = site_of(thread, span);
    SpillVector<Forward>& forward = thread.forward;
    // Operators that make no node show the next number too, so the last one with it made the node.
    while (span.sequence != 0 && !forward.empty() && forward.back().sequence >= span.sequence) {
      forward.pop_back();
    }
    if (span.sequence != 0) forward.push_back({span.sequence, span.start, row.site});
  }
  thread.operators.push_back({span.start, span.end, row});
}

// An operator that another one calls has that one's site.
StringId OperationLinker::site_of(OfThread& thread, const HeldSpan& span) {
  if (is_set(span.site)) return span.site;
  const OpenOperator* outer = thread.operators.empty() ? nullptr : &thread.operators.back();
  const bool is_called_by_python =
      !thread.python.empty() && (outer == nullptr || thread.python.back().start > outer->start);
  const StringId own =
      is_called_by_python ? python_.site_of(thread.python.back().context) : StringId{};
  return is_set(own) || outer == nullptr ? own : outer->row.site;
}

// Each thread counts for itself, and with checkpointing autograd's runs forward passes too. Views
// inside an operator may not be recorded, so their nodes go to the last number before theirs.
StringId OperationLinker::forward_site(ThreadId id, const HeldSpan& node) {
  const ThreadId waiter = autograd_.waiter_for(id, node.start);
  if (is_set(waiter)) advance(waiter, node.start);
  const auto rank = [&](const Forward* forward) {
    return std::pair(forward->sequence == node.sequence, forward->start);
  };
  const Forward* best = nullptr;
  for (const ThreadId thread : {is_set(waiter) ? waiter : id, id}) {
    const SpillVector<Forward>& forward = threads_[thread].forward;
    const Forward* later = std::ranges::upper_bound(forward, node.sequence, {}, &Forward::sequence);
    if (later == forward.begin()) continue;
    const Forward* found = later - 1;
    const bool is_exact = found->sequence == node.sequence;
    if (best == nullptr || (is_exact && rank(found) > rank(best))) best = found;
  }
  return best == nullptr ? StringId{} : best->site;
}

// Work that Python launches outside any operator gets an operation without a name, for its site.
uint32_t OperationLinker::open_call(OfThread& thread) {
  std::vector<OpenOperator>& open = thread.operators;
  if (open.empty()) {
    const StringId site =
        thread.python.empty() ? StringId{} : python_.site_of(thread.python.back().context);
    if (!is_set(site)) return 0;
    calls_.push_back({catalog_.add(Operation{.site = site})});
    return calls_.size() - 1;
  }
  size_t known = open.size();
  while (known > 0 && open[known - 1].call == 0) --known;
  for (; known < open.size(); ++known) {
    const uint32_t outer = known == 0 ? 0 : open[known - 1].call;
    open[known].row.parent = calls_[outer].operation;
    open[known].call = calls_.size();
    calls_.push_back({catalog_.add(open[known].row), outer});
  }
  return open.back().call;
}

std::pair<OperationId, OperatorMarks> OperationLinker::label(const Launch& launch,
                                                             uint64_t origin) {
  if (launch.call == 0) return {};
  // A graph's nodes run again and again, and the same one has the marks each time.
  const auto takes = [origin](uint32_t& marked) {
    if (marked == 0) return (marked = origin != 0 ? origin : ~0U) != 0;
    return origin != 0 && marked == static_cast<uint32_t>(origin);
  };
  OperatorMarks marks = takes(calls_[launch.call].marked_directly) ? 1 : 0;
  uint32_t call = launch.call;
  for (uint32_t level = 1; call != 0 && level <= kMarkedLevels && takes(calls_[call].marked);
       ++level, call = calls_[call].outer) {
    marks |= 1U << level;
  }
  return {calls_[launch.call].operation, marks};
}

}  // namespace waveprof::trace
