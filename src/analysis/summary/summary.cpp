#include "analysis/summary/summary.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "analysis/summary/busy_time.h"
#include "analysis/summary/nesting.h"
#include "analysis/summary/ranks.h"
#include "analysis/summary/sampled_functions.h"
#include "analysis/summary/timings.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

using model::Table;

bool nests(const model::Span& span) {
  return (model::is_range(span.domain) || model::is_call(span.domain)) &&
         (span.flags & (model::Span::kMark | model::Span::kDetached)) == 0;
}

uint64_t identity_of(const model::Catalog& catalog, model::ProcessId id, uint32_t tid) {
  const model::Process& process = catalog[id];
  return std::hash<std::string>()(fmt::format("{} {} {} {} {}", catalog[process.host],
                                              catalog[process.guid], process.pid, process.pass,
                                              tid));
}

class Summarizer : public SummarySink {
 public:
  explicit Summarizer(model::Catalog& catalog) : catalog_(catalog), ranks_(catalog) {}

  bool wants(Table table) const override {
    return table != Table::kCounterValues && table != Table::kSeriesPoints &&
           table != Table::kPcSamples && table != Table::kAttributes;
  }

  void on_spans(std::span<const model::Span> spans) override {
    for (const model::Span& span : spans) {
      const uint64_t duration = duration_of(span);
      Timings::Sums& sums = timings_of(span.domain)[span.name];
      sums.domain = std::max(sums.domain, span.domain);
      if (span.domain == model::Domain::kMpi) ranks_.add_mpi_call(span, duration);
      sums.add(duration);
      if (!nests(span)) continue;
      const Nesting::Inside inside =
          at_id(at_id(nesting_, span.domain), span.thread).add(span, duration);
      sums.in_callees += inside.callees_ns;
      sums.repeated += inside.repeated_ns;
    }
  }

  void on_kernels(std::span<const model::Kernel> kernels) override {
    for (const model::Kernel& kernel : kernels) {
      const uint64_t duration = duration_of(kernel);
      kernels_[kernel.name].add(duration);
      ranks_.add_kernel(kernel, duration);
      at_id(gpu_time_of_scope_, kernel.range) += duration;
      at_id(gpu_time_of_scope_, kernel.caller) += duration;
      if (duration > 0) at_id(busy_, kernel.device).add(kernel.start, kernel.end);
    }
  }

  void on_copies(std::span<const model::Copy> copies) override {
    for (const model::Copy& copy : copies) {
      const uint64_t duration = duration_of(copy);
      Timings::Sums& sums = copies_[catalog_.intern(name_of(copy.kind))];
      sums.add(duration);
      sums.bytes += copy.bytes;
      if (duration > 0 && model::is_set(copy.device))
        at_id(busy_, copy.device).add(copy.start, copy.end);
    }
  }

  void on_allocations(std::span<const model::Allocation> allocations) override {
    for (const model::Allocation& allocation : allocations) {
      if (allocation.operation != model::Allocation::Operation::kAllocate) continue;
      ++summary_.allocations;
      summary_.allocated_bytes += allocation.bytes;
    }
  }

  void on_samples(std::span<const model::Sample> samples) override {
    for (const model::Sample& sample : samples) {
      SamplesOfEvent& event = samples_[sample.event];
      at_id(event.of_stack, sample.stack) += sample.count;
      event.count += sample.count;
      event.weight += sample.count * sample.period;
    }
  }

  void on_off_cpu(std::span<const model::OffCpu> waits) override {
    for (const model::OffCpu& wait : waits) {
      const bool was_blocked = wait.reason == model::OffCpu::Reason::kBlocked;
      (was_blocked ? summary_.blocked_ns : summary_.preempted_ns) += duration_of(wait);
    }
  }

  void on_call_totals(std::span<const model::CallTotal> totals) override {
    for (const model::CallTotal& total : totals) {
      if (total.calls == 0) continue;
      const model::Scope& scope = catalog_[total.scope];
      Timings& timings = timings_of(scope.domain);
      if (model::is_set(scope.parent))
        timings[catalog_[scope.parent].name].in_callees += total.total_ns;
      Timings::Sums& sums = timings[scope.name];
      sums.domain = scope.domain;
      sums.calls += total.calls;
      sums.total += total.total_ns;
      if (is_recursive(scope)) sums.repeated += total.total_ns;
      sums.min = std::min(sums.min, total.min_ns);
      sums.max = std::max(sums.max, total.max_ns);
      if (total.squared_ns > 0 && total.squared_ns < 1e38)
        sums.squares += static_cast<unsigned __int128>(total.squared_ns);
    }
  }

  Summary finish() override {
    credit_gpu_time_to_scopes();
    summary_.kernels = kernels_.by_name(catalog_);
    summary_.api = api_.by_name(catalog_);
    summary_.copies = copies_.by_name(catalog_);
    summary_.ranges = ranges_.by_name(catalog_);
    summary_.calls = calls_.by_name(catalog_);
    describe_samples();
    describe_gpus();
    describe_run();
    summary_.ranks = ranks_.finish(summary_.gpus);
    summary_.loss = catalog_.losses();
    summary_.notes = catalog_.notes();
    summary_.complete = catalog_.complete();
    return merge_summaries({std::move(summary_)});
  }

 private:
  struct SamplesOfEvent {
    std::vector<uint64_t> of_stack;
    uint64_t count = 0;
    uint64_t weight = 0;
  };

  uint64_t duration_of(const auto& event) {
    first_ = std::min(first_, event.start - 1);  // an unknown start, 0, wraps around
    last_ = std::max(last_, event.end);
    if (event.end >= event.start) [[likely]]
      return event.end - event.start;
    catalog_.count_loss("events_that_end_before_they_start");
    return 0;
  }

  Timings& timings_of(model::Domain domain) {
    if (model::is_range(domain)) return ranges_;
    return model::is_call(domain) ? calls_ : api_;
  }

  bool is_recursive(const model::Scope& scope) const {
    for (model::ScopeId outer = scope.parent; is_set(outer); outer = catalog_[outer].parent) {
      if (catalog_[outer].name == scope.name) return true;
    }
    return false;
  }

  void credit_gpu_time_to_scopes() {
    for (uint32_t id = 1; id < gpu_time_of_scope_.size(); ++id) {
      if (gpu_time_of_scope_[id] == 0) continue;
      std::set<model::StringId> credited;
      for (model::ScopeId scope{id}; model::is_set(scope); scope = catalog_[scope].parent) {
        const model::Scope& row = catalog_[scope];
        if (credited.insert(row.name).second)
          timings_of(row.domain)[row.name].gpu += gpu_time_of_scope_[id];
      }
    }
  }

  // CPU time has the empty name, so it is first if it was sampled at all.
  void describe_samples() {
    if (samples_.empty()) return;
    const auto& [event, samples] = *std::min_element(
        samples_.begin(), samples_.end(),
        [this](const auto& a, const auto& b) { return catalog_[a.first] < catalog_[b.first]; });
    summary_.sample_event = catalog_[event];
    summary_.samples = samples.count;
    if (!model::is_set(event)) summary_.sampled_ns = samples.weight;
    summary_.functions = sampled_functions(catalog_, samples.of_stack);
  }

  void describe_gpus() {
    for (uint32_t id = 0; id < busy_.size(); ++id) {
      if (busy_[id].window_ns() == 0) continue;
      const model::Device& device = catalog_[model::DeviceId{id}];
      const model::Process& owner = catalog_[device.process];
      const bool is_ranked = (owner.flags & model::Process::kRanked) != 0;
      summary_.gpus.push_back({.name = std::string(catalog_[device.name]),
                               .index = device.index,
                               .pid = owner.pid,
                               .rank = is_ranked ? static_cast<int>(owner.rank) : -1,
                               .busy_ns = busy_[id].busy_ns(),
                               .window_ns = busy_[id].window_ns()});
      if (busy_[id].late() > 0)
        catalog_.add_note("GPU work is far out of order, so busy time may count overlaps twice");
    }
  }

  void describe_run() {
    const model::Process* oldest = nullptr;
    model::Time end = 0;
    for (const model::Process& process : catalog_.all<model::Process>()) {
      summary_.processes.push_back(identity_of(catalog_, catalog_.id_of(process), 0));
      if (process.start == 0) continue;
      if (oldest == nullptr || process.start < oldest->start) oldest = &process;
      end = std::max(end, process.end);
    }
    if (oldest != nullptr) summary_.command = catalog_[oldest->command];
    const bool lives_are_known = oldest != nullptr && end > oldest->start;
    summary_.start = lives_are_known ? oldest->start : first_ + 1;
    if (!lives_are_known) end = last_;
    summary_.duration_ns = end - std::min(end, summary_.start);
    for (const model::Thread& thread : catalog_.all<model::Thread>()) {
      if (thread.tid != 0)
        summary_.threads.push_back(identity_of(catalog_, thread.process, thread.tid));
    }
    for (const model::Attribute& fact : catalog_.all<model::Attribute>()) {
      if (catalog_[fact.name] == "signal") {
        summary_.killed_by =
            std::max<int>(summary_.killed_by, parse_integer(catalog_[fact.value]).value_or(0));
      }
    }
  }

  model::Catalog& catalog_;
  RankTimes ranks_;
  Summary summary_;
  Timings kernels_;
  Timings api_;
  Timings copies_;
  Timings ranges_;
  Timings calls_;
  std::vector<uint64_t> gpu_time_of_scope_;
  std::vector<BusyTime> busy_;                 // by device
  std::vector<std::vector<Nesting>> nesting_;  // by domain and thread
  std::map<model::StringId, SamplesOfEvent> samples_;
  model::Time first_ = ~model::Time{0};
  model::Time last_ = 0;
};

}  // namespace

std::unique_ptr<SummarySink> make_summary_sink(model::Catalog& catalog) {
  return std::make_unique<Summarizer>(catalog);
}

Summary summarize(model::Source& source) {
  model::Catalog catalog;
  Summarizer summarizer(catalog);
  source.read(catalog, summarizer);
  return summarizer.finish();
}

}  // namespace waveprof::analysis
