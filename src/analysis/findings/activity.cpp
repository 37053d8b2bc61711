#include "analysis/findings/activity.h"

#include <algorithm>

#include "analysis/steps/markers.h"
#include "analysis/summary/waiting.h"
#include "formats/xplane/threads.h"
#include "model/by_id.h"
#include "model/shared_names.h"

namespace waveprof::analysis {
namespace {

using model::Domain;
using model::Table;

constexpr uint64_t kShortestNamedSpanNs = 20'000;

template <class Row>
void order_by(std::span<Row> rows, model::Time Row::* time) {
  const auto earlier = [time](const Row& a, const Row& b) { return a.*time < b.*time; };
  if (!std::is_sorted(rows.begin(), rows.end(), earlier))
    std::stable_sort(rows.begin(), rows.end(), earlier);
}

}  // namespace

bool Activity::wants(Table table) const {
  return table == Table::kSpans || table == Table::kKernels || table == Table::kSamples ||
         table == Table::kOffCpu || table == Table::kCounterValues || table == Table::kPcSamples;
}

void Activity::on_spans(std::span<const model::Span> spans) {
  for (const model::Span& span : spans) {
    if (span.end <= span.start || is_gpu_api(span.domain)) continue;
    ThreadActivity& thread = at_id(of_thread, span.thread);
    const HostSpan kept{span.start, span.end, static_cast<uint32_t>(span.correlation), span.name};
    if (span.end - span.start >= kShortestNamedSpanNs) {
      const std::string_view name = model::is_range(span.domain) ? catalog[span.name] : "";
      if (name == model::kLateStep) {
        late_steps.push_back(span);
        continue;
      }
      if (names_data_loading(name)) thread.loading.push_back({span.start, span.end});
      if (!parse_marker_name(name)) thread.named_spans.push_back(kept);
      if (span.domain == Domain::kFunction && formats::is_xla_dispatch(catalog[span.name])) {
        xla_threads_.try_emplace(catalog[span.thread].process, 1, span.thread);
      }
    }
    if (span.domain != Domain::kPthread) continue;
    const std::string_view name = catalog[span.name];
    if (!name.ends_with("lock") || name.ends_with("unlock") ||
        name.find("try") != std::string_view::npos) {
      continue;
    }
    Tally& waits = lock_waits[{span.name, span.value}];
    ++waits.count;
    waits.nanoseconds += span.end - span.start;
    thread.lock_wait_ns += span.end - span.start;
  }
}

void Activity::on_kernels(std::span<const model::Kernel> kernels) {
  for (const model::Kernel& kernel : kernels) {
    uint32_t& most = at_id(private_bytes, kernel.name);
    most = std::max({most, kernel.private_bytes, catalog[kernel.symbol].private_bytes});
  }
}

void Activity::on_samples(std::span<const model::Sample> samples) {
  for (const model::Sample& sample : samples) {
    if (model::is_set(sample.event)) continue;
    const uint64_t weight = std::min<uint64_t>(sample.period * sample.count, UINT32_MAX);
    ThreadActivity& thread = at_id(of_thread, sample.thread);
    thread.cpu_ns += weight;
    thread.samples.push_back({sample.time, sample.stack, static_cast<uint32_t>(weight)});
  }
}

void Activity::on_off_cpu(std::span<const model::OffCpu> waits) {
  for (const model::OffCpu& wait : waits) {
    ThreadActivity& thread = at_id(of_thread, wait.thread);
    if (wait.reason == model::OffCpu::Reason::kPreempted) {
      thread.preempted_ns += charged_ns(wait);
      if (wait.end - wait.start >= kShortestNamedSpanNs) {
        thread.preemptions.push_back({wait.start, wait.end});
      }
    } else if (is_set(wait.stack)) {
      thread.waits.push_back(
          {wait.start, wait.end, charged_ns(wait), wait.stack, wait.cause, wait.holder});
    }
  }
}

void Activity::on_counter_values(std::span<const model::CounterValue> values) {
  for (const model::CounterValue& value : values) at_id(is_disturbed, value.device) = 1;
}

void Activity::on_pc_samples(std::span<const model::PcSample> samples) {
  for (const model::PcSample& sample : samples) {
    at_id(is_disturbed, sample.device) |=
        catalog[sample.device].vendor == model::Vendor::kNvidia ? 1 : 0;
  }
}

void Activity::sort() {
  is_disturbed.resize(catalog.table<model::Device>().size());
  of_thread.resize(catalog.table<model::Thread>().size());
  for (ThreadActivity& thread : of_thread) {
    order_by<HostSpan>(thread.named_spans, &HostSpan::start);
    order_by<HostSample>(thread.samples, &HostSample::time);
    order_by<HostWait>(thread.waits, &HostWait::start);
    merge_intervals(thread.loading);
  }
  for (const model::Thread& thread : catalog.all<model::Thread>()) {
    if (!formats::is_pjrt_worker(catalog[thread.name])) continue;
    std::vector<model::ThreadId>& threads = xla_threads_[thread.process];
    threads.insert(threads.begin(), catalog.id_of(thread));
  }
}

std::span<const model::ThreadId> Activity::awaited_by(model::ThreadId thread) const {
  const auto found = xla_threads_.find(catalog[thread].process);
  if (found == xla_threads_.end() || !formats::is_xla_worker(catalog[catalog[thread].name]))
    return {};
  return found->second;
}

}  // namespace waveprof::analysis
