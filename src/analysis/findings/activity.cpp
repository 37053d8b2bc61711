#include "analysis/findings/activity.h"

#include <algorithm>

#include "analysis/summary/timings.h"

namespace waveprof::analysis {
namespace {

using model::Domain;
using model::Table;

constexpr uint64_t kShortestNamedSpanNs = 20'000;
constexpr size_t kShortestRun = 10;

bool is_gpu_api(Domain domain) {
  return domain >= Domain::kCudaRuntime && domain <= Domain::kHsaFinalizer;
}

WorkKind kind_of(const model::Kernel& kernel) {
  if (kernel.graph != 0) return WorkKind::kGraphKernel;
  return kernel.end - kernel.start < kTinyKernelNs ? WorkKind::kTinyKernel : WorkKind::kKernel;
}

WorkKind kind_of(const model::Copy& copy) {
  const bool crosses_the_bus =
      copy.kind == model::CopyKind::kHostToDevice || copy.kind == model::CopyKind::kDeviceToHost;
  if (!crosses_the_bus || copy.bytes == 0 || copy.graph != 0) return WorkKind::kCopy;
  if (copy.bytes < kTinyCopyBytes) return WorkKind::kTinyCopy;
  const bool is_pageable = copy.source_memory == model::MemoryKind::kPageable ||
                           copy.destination_memory == model::MemoryKind::kPageable;
  return is_pageable ? WorkKind::kPageableCopy : WorkKind::kCopy;
}

template <class Row>
void order_by(std::span<Row> rows, model::Time Row::* time) {
  const auto earlier = [time](const Row& a, const Row& b) { return a.*time < b.*time; };
  if (!std::is_sorted(rows.begin(), rows.end(), earlier))
    std::stable_sort(rows.begin(), rows.end(), earlier);
}

// A graph has little to gain from a few tiny kernels between large ones.
void demote_short_runs(std::span<GpuWork> work) {
  const auto is_tiny = [](const GpuWork& each) { return each.kind == WorkKind::kTinyKernel; };
  for (auto first = work.begin(); first != work.end();) {
    const auto last = std::find_if_not(first, work.end(), is_tiny);
    if (last - first < static_cast<ptrdiff_t>(kShortestRun)) {
      for (; first != last; ++first) first->kind = WorkKind::kKernel;
    }
    first = std::find_if(last, work.end(), is_tiny);
  }
}

}  // namespace

bool Activity::wants(Table table) const {
  return table == Table::kSpans || table == Table::kKernels || table == Table::kCopies ||
         table == Table::kSamples || table == Table::kCounterValues || table == Table::kPcSamples;
}

void Activity::on_spans(std::span<const model::Span> spans) {
  for (const model::Span& span : spans) {
    if (span.end <= span.start) continue;
    ThreadActivity& thread = at_id(of_thread, span.thread);
    const HostSpan kept{span.start, span.end, static_cast<uint32_t>(span.correlation), span.name};
    if (is_gpu_api(span.domain)) {
      thread.gpu_calls.push_back(kept);
    } else if (span.end - span.start >= kShortestNamedSpanNs) {
      thread.named_spans.push_back(kept);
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
    if (kernel.end <= kernel.start) continue;
    at_id(of_device, kernel.device)
        .push_back({kernel.start, kernel.end, static_cast<uint32_t>(kernel.correlation),
                    kernel.thread, kernel.name, kind_of(kernel)});
    // Whatever its shape, a tiny kernel costs little more than its launch.
    if (kernel.end - kernel.start >= kTinyKernelNs) add_shape(kernel);
  }
}

void Activity::add_shape(const model::Kernel& kernel) {
  const uint64_t duration = kernel.end - kernel.start;
  KernelShape& shape = at_id(of_kernel_name, kernel.name);
  shape.total_ns += duration;
  const uint32_t private_bytes =
      std::max(kernel.private_bytes, catalog[kernel.symbol].private_bytes);
  if (private_bytes > 0) shape.spilling_ns += duration;
  shape.private_bytes = std::max(shape.private_bytes, private_bytes);
  const double group_size = 1.0 * kernel.workgroup.x * kernel.workgroup.y * kernel.workgroup.z;
  const double workgroups = 1.0 * kernel.grid_x * kernel.grid_y * kernel.grid_z / group_size;
  const uint32_t units = catalog[kernel.device].compute_units;
  if (!(workgroups >= 1 && workgroups <= units * 0.75)) return;
  shape.small_grid_ns += duration;
  shape.unused_ns += duration * (1 - workgroups / units);
  shape.workgroups = workgroups;
  shape.compute_units = units;
}

void Activity::on_copies(std::span<const model::Copy> rows) {
  for (const model::Copy& copy : rows) {
    if (copy.end <= copy.start || !model::is_set(copy.device)) continue;
    const WorkKind kind = kind_of(copy);
    at_id(of_device, copy.device)
        .push_back(
            {copy.start, copy.end, static_cast<uint32_t>(copy.correlation), copy.thread, {}, kind});
    Tally& tally = copies[model::index_of(kind)];
    ++tally.count;
    tally.nanoseconds += copy.end - copy.start;
    tally.bytes += copy.bytes;
  }
}

void Activity::on_samples(std::span<const model::Sample> samples) {
  for (const model::Sample& sample : samples) {
    if (model::is_set(sample.event)) continue;
    const uint64_t weight = std::min<uint64_t>(sample.period * sample.count, UINT32_MAX);
    at_id(of_thread, sample.thread)
        .samples.push_back({sample.time, sample.stack, static_cast<uint32_t>(weight)});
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
  is_disturbed.resize(std::max(is_disturbed.size(), of_device.size()));
  of_thread.resize(catalog.table<model::Thread>().size());
  for (SpillVector<GpuWork>& work : of_device) {
    order_by<GpuWork>(work, &GpuWork::start);
    demote_short_runs(work);
  }
  for (ThreadActivity& thread : of_thread) {
    order_by<HostSpan>(thread.gpu_calls, &HostSpan::start);
    order_by<HostSpan>(thread.named_spans, &HostSpan::start);
    order_by<HostSample>(thread.samples, &HostSample::time);
    // A runtime call explains the driver calls that it makes.
    model::Time covered = 0;
    HostSpan* kept = thread.gpu_calls.begin();
    for (const HostSpan& call : thread.gpu_calls) {
      if (call.end <= covered) continue;
      covered = call.end;
      *kept++ = call;
    }
    thread.gpu_calls.erase_from(kept);
  }
}

}  // namespace waveprof::analysis
