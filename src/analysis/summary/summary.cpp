#include "analysis/summary/summary.h"

#include <cmath>
#include <map>
#include <utility>

#include "analysis/call_tree.h"
#include "analysis/memory/memory_log.h"
#include "analysis/replay/predictor.h"
#include "analysis/steps/markers.h"
#include "analysis/steps/work_log.h"
#include "analysis/summary/busy_time.h"
#include "analysis/summary/model_rows.h"
#include "analysis/summary/nesting.h"
#include "analysis/summary/processes.h"
#include "analysis/summary/ranks.h"
#include "analysis/summary/sampled_functions.h"
#include "analysis/summary/timings.h"
#include "analysis/summary/waiting.h"
#include "base/text.h"
#include "model/host_series.h"
#include "model/memory_names.h"
#include "model/shared_names.h"

namespace waveprof::analysis {
namespace {

using model::Table;

// For the report's timeline. A summary alone keeps less.
constexpr size_t kGpusWithFineMemory = 8;

bool nests(const model::Span& span) {
  return (model::is_range(span.domain) || model::is_call(span.domain)) &&
         (span.flags & (model::Span::kMark | model::Span::kDetached)) == 0;
}

class Summarizer : public SummarySink {
 public:
  Summarizer(model::Catalog& catalog, WorkLog* log)
      : catalog_(catalog),
        own_log_(catalog, WorkLog::kEnoughForSteps),
        log_(log != nullptr ? *log : own_log_),
        ranks_(catalog),
        memory_(catalog, log != nullptr ? kGpusWithFineMemory : 0) {}

  bool wants(Table table) const override {
    return table != Table::kCounterValues && table != Table::kPcSamples &&
           table != Table::kAttributes;
  }

  void on_spans(std::span<const model::Span> spans) override {
    log_.add(spans);
    for (const model::Span& span : spans) {
      const uint64_t duration = duration_of(span, processes_.of(span.thread));
      Timings::Sums& sums = sums_of(span.domain, span.name);
      sums.domain = std::max(sums.domain, span.domain);
      if (span.domain == model::Domain::kMpi) ranks_.add_mpi_call(span, duration);
      sums.durations.add(duration);
      if (!nests(span)) continue;
      const Nesting::Inside inside =
          at_id(at_id(nesting_, span.domain), span.thread).add(span, duration);
      sums.in_callees += inside.callees_ns;
      sums.repeated += inside.repeated_ns;
    }
  }

  void on_kernels(std::span<const model::Kernel> kernels) override {
    for (const model::Kernel& kernel : kernels) {
      Work& work = processes_.of(kernel.device, kernel.thread);
      const uint64_t duration = duration_of(kernel, work);
      kernels_[kernel.name].durations.add(duration);
      ++work.kernels;
      work.kernel_ns += duration;
      const Busy busy = log_.add(kernel, duration).busy();
      ranks_.add_kernel(kernel, busy == Busy::kCommunication ? duration : 0);
      if (is_set(kernel.range)) at_id(of_scope_, kernel.range).gpu_ns += duration;
      if (is_set(kernel.caller)) at_id(of_scope_, kernel.caller).gpu_ns += duration;
      if (duration > 0) at_id(busy_, kernel.device).add(kernel.start, kernel.end, busy);
    }
  }

  void on_copies(std::span<const model::Copy> copies) override {
    for (const model::Copy& copy : copies) {
      // CUPTI names a GPU even for a copy from host to host, which the CPU makes.
      const bool is_by_gpu = is_set(copy.device) && copy.kind != model::CopyKind::kHostToHost;
      Work& work = is_by_gpu ? processes_.of(copy.device, copy.thread) : processes_.of(copy.thread);
      const uint64_t duration = duration_of(copy, work);
      work.copy_ns += duration;
      Timings::Sums& sums = copies_[catalog_.intern(name_of(copy.kind))];
      sums.durations.add(duration);
      sums.bytes += copy.bytes;
      if (is_set(copy.caller)) at_id(of_scope_, copy.caller).gpu_ns += duration;
      if (!is_by_gpu) continue;
      const Busy busy = log_.add(copy, duration).busy();
      if (duration > 0) at_id(busy_, copy.device).add(copy.start, copy.end, busy);
    }
  }

  void on_series_points(std::span<const model::SeriesPoint> points) override {
    for (const model::SeriesPoint& point : points) {
      log_.add(point);
      const model::Series& series = catalog_[point.series];
      if (catalog_[series.name] == series_of(model::HostQuantity::kPeakMemory).name) {
        // A file may hold any number.
        const double bytes = point.value > 0 ? std::min(point.value, 0x1p63) : 0;
        note_host_peak(series.process, static_cast<uint64_t>(bytes));
      }
      if (catalog_[series.name] != model::kOwnCollectingSeries) continue;
      own_marks_[series.process].collection.emplace_back(point.time, point.value != 0);
    }
  }

  void on_waits(std::span<const model::Wait> waits) override {
    for (const model::Wait& wait : waits) log_.calls.add(wait);
  }

  void on_allocations(std::span<const model::Allocation> allocations) override {
    memory_.add(allocations);
    for (const model::Allocation& allocation : allocations) {
      if (allocation.operation != model::Allocation::Operation::kAllocate) continue;
      ++summary_.allocations;
      summary_.allocated_bytes += allocation.bytes;
    }
  }

  void on_memory_events(std::span<const model::MemoryEvent> events) override {
    memory_.add(events);
  }

  void on_samples(std::span<const model::Sample> samples) override {
    for (const model::Sample& sample : samples) {
      SamplesOfEvent& event = samples_[sample.event];
      at_id(event.of_stack, sample.stack) += sample.count;
      event.count += sample.count;
      if (model::is_set(sample.event)) continue;
      Work& work = processes_.of(sample.thread);
      log_.calls.sample_period_ns = sample.period;
      work.samples += sample.count;
      work.cpu_ns += sample.count * sample.period;
    }
  }

  void on_off_cpu(std::span<const model::OffCpu> waits) override {
    for (const model::OffCpu& wait : waits) {
      const bool was_blocked = wait.reason == model::OffCpu::Reason::kBlocked;
      (was_blocked ? summary_.blocked_ns : summary_.preempted_ns) +=
          duration_of(wait, processes_.of(wait.thread));
      waiting_.add(wait);
    }
  }

  void on_call_totals(std::span<const model::CallTotal> totals) override {
    for (const model::CallTotal& total : totals) {
      if (total.calls == 0) continue;
      const model::Scope& scope = catalog_[total.scope];
      if (model::is_set(scope.parent))
        sums_of(scope.domain, catalog_[scope.parent].name).in_callees += total.total_ns;
      Timings::Sums& sums = sums_of(scope.domain, scope.name);
      sums.domain = scope.domain;
      sums.durations += model::Durations::of(total);
      at_id(of_scope_, total.scope).totalled_ns += total.total_ns;
    }
  }

  // Findings need every GPU's work, so a log that was given keeps it.
  void promise(model::Promise promise) override {
    if (promise == model::Promise::kEnd && &log_ == &own_log_) log_.retire_lanes();
  }

  Summary finish() override {
    log_.finish();
    summary_.model = model_rows(log_);
    find_critical_path();
    credit_scopes();
    summary_.kernels = kernels_.by_name(catalog_);
    summary_.api = api_.by_name(catalog_);
    summary_.copies = copies_.by_name(catalog_);
    summary_.ranges = ranges_.by_name(catalog_);
    give_markers_one_name();
    summary_.calls = calls_.by_name(catalog_);
    describe_samples();
    summary_.waiting = waiting_.rows(catalog_);
    describe_gpus();
    describe_run();
    const auto work_of = [this](model::DeviceId gpu) { return at_id(busy_, gpu).window(); };
    summary_.memory = memory_.finish(log_, work_of, summary_.exit_status == 0);
    summary_.ranks = ranks_.finish(summary_.gpus);
    summary_.loss = catalog_.losses();
    summary_.notes = catalog_.notes();
    summary_.complete = catalog_.complete();
    std::vector<Summary> pieces;
    pieces.push_back(std::move(summary_));
    return merge_summaries(std::move(pieces));
  }

 private:
  struct SamplesOfEvent {
    std::vector<uint64_t> of_stack;
    uint64_t count = 0;
  };

  struct ScopeTimes {
    uint64_t gpu_ns = 0;       // of the work launched right in it
    uint64_t totalled_ns = 0;  // of the calls that the target added up
  };

  void find_critical_path() {
    std::vector<const WorkLane*> lanes;
    for (const WorkLane& lane : log_.lanes) {
      if (lane.steps && !lane.work.empty() && !log_.is_on_cpu()) lanes.push_back(&lane);
    }
    if (lanes.empty()) return;
    step_predictor = std::make_shared<Predictor>(log_, lanes, 0);
    summary_.model.critical_path = step_predictor->critical_path();
  }

  // Also notes that `work` went on at that time.
  uint64_t duration_of(const auto& event, Work& work) {
    work.add_event(event.start, event.end);
    if (event.end >= event.start) [[likely]]
      return event.end - event.start;
    catalog_.count_loss("events_that_end_before_they_start");
    return 0;
  }

  void note_host_peak(model::ProcessId process, uint64_t bytes) {
    uint64_t& peak = processes_.of(process).peak_bytes;
    peak = std::max(peak, bytes);
  }

  Timings& timings_of(model::Domain domain) {
    if (model::is_range(domain)) return ranges_;
    return model::is_call(domain) ? calls_ : api_;
  }

  Timings::Sums& sums_of(model::Domain domain, model::StringId name) {
    return timings_of(domain)[name];
  }

  // Rows of one name are joined when the summary is settled. Without kernels or operators there are
  // no steps, and a range that is called "step 7" is just a range.
  void give_markers_one_name() {
    for (Timing& range : summary_.ranges) {
      const std::optional<MarkerName> marker = parse_marker_name(range.name);
      if (marker && (!log_.totals.empty() || marker->stem.ends_with('#'))) {
        range.name = marker->common_name();
      }
    }
  }

  // A kernel counts for every scope around it, but once for a name that recurs on its path.
  void credit_scopes() {
    CallTree tree;
    std::vector<model::Scope> labelled;
    std::map<std::pair<const Timings*, model::StringId>, CallTree::Label> labels;
    const auto label_of = [&](const model::Scope& scope) {
      const auto [entry, is_new] =
          labels.try_emplace({&timings_of(scope.domain), scope.name}, labelled.size());
      if (is_new) labelled.push_back(scope);
      return entry->second;
    };
    std::vector<uint64_t> gpu_ns;
    std::vector<uint64_t> totalled_ns;
    for (uint32_t id = 1; id < of_scope_.size(); ++id) {
      const auto node = tree.node_of(catalog_, model::ScopeId{id}, CallTree::kRoot, label_of);
      model::at_id(gpu_ns, node) += of_scope_[id].gpu_ns;
      model::at_id(totalled_ns, node) += of_scope_[id].totalled_ns;
    }
    tree.add_up(gpu_ns);
    const std::vector<bool> is_recursive = tree.recursive_nodes();
    for (CallTree::Node node = 1; node < tree.size(); ++node) {
      const model::Scope& scope = labelled[tree.label(node)];
      Timings::Sums& sums = sums_of(scope.domain, scope.name);
      if (is_recursive[node]) {
        sums.repeated += model::at_id(totalled_ns, node);
      } else {
        sums.gpu += gpu_ns[node];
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
    summary_.functions = sampled_functions(catalog_, samples.of_stack);
  }

  void describe_gpus() {
    for (uint32_t id = 0; id < busy_.size(); ++id) {
      const Interval window = busy_[id].window();
      if (window.length() == 0) continue;
      const BusySplit split = busy_[id].split();
      const WorkLane& lane = *log_.lane_of(model::DeviceId{id});
      const uint64_t paused_ns = overlap(lane.unrecorded, window);
      const model::Device& device = catalog_[model::DeviceId{id}];
      const model::Process& owner = catalog_[device.process];
      const bool is_ranked = (owner.flags & model::Process::kRanked) != 0;
      summary_.gpus.push_back(
          {.name = std::string(catalog_[device.name]),
           .index = device.index,
           .pid = owner.pid,
           .rank = is_ranked ? static_cast<int>(owner.rank) : -1,
           .busy_ns = split.busy_ns(),
           .window_ns = std::max(window.length() - paused_ns, split.busy_ns()),
           .split = split,
           .counter_samples = lane.sampled.samples,
           .clock_mhz = static_cast<uint32_t>(std::lround(lane.sampled.clock_mhz)),
           .is_shared = lane.sampled.is_shared});
      if (busy_[id].late() > 0)
        catalog_.add_note("GPU work is far out of order, so busy time may count overlaps twice");
    }
  }

  void describe_run() {
    for (const model::Attribute& fact : catalog_.all<model::Attribute>()) {
      if (catalog_[fact.name] != model::kPeakResidentBytes) continue;
      note_host_peak(fact.process, parse_unsigned(catalog_[fact.value]).value_or(0));
    }
    summary_.processes = processes_.by_process(catalog_);
    const Work all = processes_.of_all();
    summary_.sampled_ns = all.cpu_ns;
    const model::Process* oldest = nullptr;
    model::Time end = 0;
    for (const model::Process& process : catalog_.all<model::Process>()) {
      if (process.start == 0) continue;
      if (oldest == nullptr || process.start < oldest->start) oldest = &process;
      end = std::max(end, process.end);
    }
    if (oldest != nullptr) summary_.command = catalog_[oldest->command];
    const bool lives_are_known = oldest != nullptr && end > oldest->start;
    summary_.start = lives_are_known ? oldest->start : all.first();
    if (!lives_are_known) end = all.last;
    summary_.duration_ns = end - std::min(end, summary_.start);
    describe_pauses();
    for (const model::Attribute& fact : catalog_.all<model::Attribute>()) {
      if (catalog_[fact.name] == "signal") {
        summary_.killed_by =
            std::max<int>(summary_.killed_by, parse_integer(catalog_[fact.value]).value_or(0));
      } else if (catalog_[fact.name] == "exit_status") {
        summary_.exit_status =
            std::max<int>(summary_.exit_status, parse_integer(catalog_[fact.value]).value_or(0));
      } else if (catalog_[fact.name] == model::kShellCommand) {
        summary_.shell_command = catalog_[fact.value];
      }
    }
  }

  // Of the process that collected longest. Its own record of its pauses is the better one, as a
  // GPU's collector sees none before the program first uses the GPU.
  void describe_pauses() {
    for (auto& [process, marks] : own_marks_) marks.put_in_order();
    std::optional<uint64_t> least_ns;
    for (const auto& [process, marks] : own_marks_.empty() ? log_.marks() : own_marks_) {
      const uint64_t ns =
          overlap(marks.pauses(), {summary_.start, summary_.start + summary_.duration_ns});
      least_ns = std::min(least_ns.value_or(ns), ns);
    }
    summary_.paused_ns = least_ns.value_or(0);
  }

  model::Catalog& catalog_;
  WorkLog own_log_;
  WorkLog& log_;
  RankTimes ranks_;
  MemoryLog memory_;
  ProcessWork processes_;
  WaitingTotals waiting_;
  Summary summary_;
  Timings kernels_;
  Timings api_;
  Timings copies_;
  Timings ranges_;
  Timings calls_;
  std::vector<ScopeTimes> of_scope_;
  std::vector<BusyTime> busy_;                 // by device
  std::vector<std::vector<Nesting>> nesting_;  // by domain and thread
  std::map<model::StringId, SamplesOfEvent> samples_;
  std::map<model::ProcessId, ProcessMarks> own_marks_;
};

}  // namespace

std::unique_ptr<SummarySink> make_summary_sink(model::Catalog& catalog, WorkLog* log) {
  return std::make_unique<Summarizer>(catalog, log);
}

Summary summarize(model::Source& source) {
  model::Catalog catalog;
  Summarizer summarizer(catalog, nullptr);
  source.read(catalog, summarizer);
  return summarizer.finish();
}

}  // namespace waveprof::analysis
