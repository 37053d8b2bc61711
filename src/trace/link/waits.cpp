#include "trace/link/waits.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "formats/process_trace.h"
#include "trace/link/graph_edges.h"
#include "trace/name_test.h"

namespace waveprof::trace {
namespace {

// A call can seem to return this long before the work that it waited for ends.
constexpr uint64_t kClockToleranceNs = 20'000;

struct Queued {
  Time launched;
  Time end;
  WorkId id;
};

// Some GPU work, in the order in which the host handed it over.
class Backlog {
 public:
  void add(const Queued& work) { queued_.push_back(work); }

  // After the last add(). Work of one launch, such as a graph's, stays in the order it was added.
  void finish() {
    std::stable_sort(queued_.begin(), queued_.end(),
                     [](const Queued& a, const Queued& b) { return a.launched < b.launched; });
    for (const Queued& work : queued_) {
      const bool is_last = last_to_end_.empty() || work.end >= last_to_end_.back()->end;
      const Queued* const last = is_last ? &work : last_to_end_.back();
      last_to_end_.push_back(last);
    }
  }

  // Of all that was launched before `time`. Null if there is none.
  const Queued* last_to_end(Time time) const {
    const size_t count = launched_before(time);
    return count == 0 ? nullptr : last_to_end_[count - 1];
  }

  WorkId first_launched_from(Time time) const {
    const size_t count = launched_before(time);
    return count == queued_.size() ? WorkId{} : queued_[count].id;
  }

  // Of what was launched before the call, the last that ended by its return.
  const Queued* last_done_by(const Span& call) {
    const Queued* const last = last_to_end(call.start);
    if (last == nullptr || last->end <= call.end + kClockToleranceNs) return last;
    if (by_end_.empty()) {
      for (const Queued& work : queued_) by_end_.push_back(&work);
      std::sort(by_end_.begin(), by_end_.end(), [](auto* a, auto* b) { return a->end < b->end; });
    }
    const auto* later = std::partition_point(
        by_end_.begin(), by_end_.end(), [&](const Queued* work) { return work->end <= call.end; });
    // What other threads launched meanwhile was not waited for.
    for (; later != by_end_.begin(); --later) {
      if (later[-1]->launched < call.start) return later[-1];
    }
    return nullptr;
  }

 private:
  size_t launched_before(Time time) const {
    const auto is_before = [&](const Queued& work) { return work.launched < time; };
    return std::partition_point(queued_.begin(), queued_.end(), is_before) - queued_.begin();
  }

  SpillVector<Queued> queued_;
  SpillVector<const Queued*> last_to_end_;  // up to each place
  SpillVector<const Queued*> by_end_;
};

bool has(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

class WaitLinker {
 public:
  WaitLinker(const Catalog& catalog, const Store& store, Launches& launches,
             std::span<WorkLinks> links)
      : store_(store), catalog_(catalog), launches_(launches), links_(links) {}

  SpillVector<Dependency> link() {
    order_streams();
    link_blocking_copies();
    std::vector<bool> is_stated(store_.spans.size() + 1);
    for (const Wait& wait : store_.waits) {
      if (wait.kind != Wait::Kind::kNodeForNode) is_stated[index_of(link_stated(wait))] = true;
    }
    NameTest synchronizes(catalog_, [](std::string_view name) { return has(name, "Synchronize"); });
    NameTest awaits_event(catalog_, [](std::string_view name) { return has(name, "WaitEvent"); });
    for (const Span& span : store_.spans) {
      if (!is_api(span.domain) || is_stated[index_of(store_.id_of(span))]) continue;
      if (synchronizes(span.name)) infer_host_wait(span);
      if (awaits_event(span.name)) infer_stream_wait(span);
    }
    link_graph_edges(catalog_, store_, links_, found_);
    std::sort(found_.begin(), found_.end(), [](const Dependency& a, const Dependency& b) {
      return std::tie(a.call, a.awaited) < std::tie(b.call, b.awaited);
    });
    return std::move(found_);
  }

 private:
  // Where a file has no streams, work is in order on each hardware queue.
  using Lane = std::tuple<DeviceId, StreamId, uint64_t>;

  static Lane lane_of(const auto& work) {
    return {work.device, work.stream, is_set(work.stream) ? 0 : work.queue};
  }

  void order_streams() {
    SpillVector<std::pair<Time, WorkId>> by_start;
    for (const Kernel& row : store_.kernels) by_start.emplace_back(row.start, store_.id_of(row));
    for (const Copy& row : store_.copies) by_start.emplace_back(row.start, store_.id_of(row));
    std::sort(by_start.begin(), by_start.end());
    std::map<Lane, WorkId> last_of_lane;
    has_waits_without_device_ =
        std::ranges::any_of(store_.waits, [](const Wait& wait) { return !is_set(wait.device); });
    for (const auto& entry : by_start) {
      store_.visit(entry.second, [&](const auto& work) { enqueue(work, last_of_lane); });
    }
    for (auto& [lane, backlog] : of_stream_) backlog.finish();
    for (auto& [device, backlog] : of_device_) backlog.finish();
    for (auto& [process, backlog] : of_process_) backlog.finish();
  }

  void enqueue(const auto& work, std::map<Lane, WorkId>& last_of_lane) {
    const WorkId id = store_.id_of(work);
    WorkLinks& links = links_[index_of(id)];
    const Lane lane = lane_of(work);
    if (is_set(work.stream) || work.queue != 0)
      links.previous = std::exchange(last_of_lane[lane], id);
    const Queued queued{is_set(links.launch) ? store_[links.launch].start : work.start, work.end,
                        id};
    of_stream_[lane].add(queued);
    if (has_waits_without_device_) of_stream_[{DeviceId{}, work.stream, 0}].add(queued);
    of_device_[work.device].add(queued);
    of_process_[owner_of(catalog_, work)].add(queued);
  }

  // A copy from the GPU that is not asynchronous returns only when it is done. So does an
  // asynchronous one into pageable memory, and the times show both.
  void link_blocking_copies() {
    for (const Copy& copy : store_.copies) {
      const SpanId launch = links_[index_of(store_.id_of(copy))].launch;
      if (!is_set(launch) || copy.kind == CopyKind::kMemset) continue;
      const Span& call = store_[launch];
      const std::string_view name = catalog_[call.name];
      const bool can_block =
          has(name, "Memcpy") &&
          (!has(name, "Async") || copy.destination_memory == MemoryKind::kPageable);
      if (can_block && copy.end <= call.end + kClockToleranceNs) {
        found_.push_back({launch, {}, store_.id_of(copy)});
      }
    }
  }

  // Returns the call, if it is in the store.
  SpanId link_stated(const Wait& wait) {
    ProcessLaunches& calls = launches_[owner_of(catalog_, wait)];
    const Launch* const call = calls.find(wait.correlation, wait.start);
    // Asking whether work is done does not wait for it.
    if (call == nullptr || has(catalog_[call->name], "Query")) return {};
    const Queued* awaited = nullptr;
    if (wait.kind == Wait::Kind::kHostForDevice) {
      awaited = of_device_[wait.device].last_to_end(call->time);
    } else if (wait.kind == Wait::Kind::kHostForStream) {
      awaited = of_stream_[{wait.device, wait.stream, 0}].last_to_end(call->time);
    } else if (const Launch* record = calls.find(wait.event_correlation, call->time)) {
      awaited = of_stream_[{wait.device, wait.event_stream, 0}].last_to_end(record->time);
    } else {
      return {};
    }
    WorkId waiter{};
    if (wait.kind == Wait::Kind::kStreamForEvent) {
      waiter = of_stream_[{wait.device, wait.stream, 0}].first_launched_from(call->time);
      if (!is_set(waiter)) return call->span;
    }
    if (awaited != nullptr) found_.push_back({call->span, waiter, awaited->id});
    return call->span;
  }

  // The next work to be launched is taken to wait for the last that ended before it elsewhere.
  void infer_stream_wait(const Span& call) {
    const ProcessId process = catalog_[call.thread].process;
    const WorkId waiter = of_process_[process].first_launched_from(call.start);
    if (!is_set(waiter)) return;
    const auto [own_lane, start] =
        store_.visit(waiter, [](const auto& work) { return std::pair(lane_of(work), work.start); });
    const Queued* awaited = nullptr;
    for (auto each = of_stream_.lower_bound({std::get<DeviceId>(own_lane), {}, 0});
         each != of_stream_.end() &&
         std::get<DeviceId>(each->first) == std::get<DeviceId>(own_lane);
         ++each) {
      const Queued* const last = each->second.last_to_end(call.start);
      if (each->first == own_lane || last == nullptr || last->end > start) continue;
      if (awaited == nullptr || last->end > awaited->end) awaited = last;
    }
    if (awaited != nullptr) found_.push_back({store_.id_of(call), waiter, awaited->id, true});
  }

  void infer_host_wait(const Span& call) {
    const Queued* const awaited = of_process_[catalog_[call.thread].process].last_done_by(call);
    if (awaited != nullptr) found_.push_back({store_.id_of(call), {}, awaited->id, true});
  }

  const Store& store_;
  const Catalog& catalog_;
  Launches& launches_;
  std::span<WorkLinks> links_;
  // HIP's calls name a stream but no GPU, so each stream is then also listed without its GPU.
  bool has_waits_without_device_ = false;
  std::map<Lane, Backlog> of_stream_;
  std::map<DeviceId, Backlog> of_device_;
  std::map<ProcessId, Backlog> of_process_;
  SpillVector<Dependency> found_;
};

}  // namespace

SpillVector<Dependency> link_waits(const Catalog& catalog, const Store& store, Launches& launches,
                                   std::span<WorkLinks> work) {
  return WaitLinker(catalog, store, launches, work).link();
}

}  // namespace waveprof::trace
