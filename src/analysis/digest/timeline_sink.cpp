#include "analysis/digest/timeline_sink.h"

#include <algorithm>

#include "analysis/digest/track_layout.h"
#include "analysis/findings/diagnosis.h"
#include "analysis/steps/work_log.h"

namespace waveprof::analysis {
namespace {

using model::index_of;
using model::Table;

LaneKey lane_of(const model::Span& span) {
  using model::Domain;
  const auto nested = [&](TrackKind kind) {
    return LaneKey{index_of(span.thread), kind, span.depth};
  };
  if (model::is_api(span.domain)) return {index_of(span.thread), TrackKind::kApi, 0};
  if ((span.flags & (model::Span::kMark | model::Span::kDetached)) != 0) {
    return {index_of(span.thread), TrackKind::kMarks, 0};
  }
  if (span.domain == Domain::kRange) return nested(TrackKind::kRanges);
  if (span.domain == Domain::kKokkos) return nested(TrackKind::kKokkos);
  if (span.domain == Domain::kFunction) return nested(TrackKind::kFunctions);
  return nested(span.domain == Domain::kPython ? TrackKind::kPython : TrackKind::kOperators);
}

// Those that the summary gives the time of.
const Steps* steps_of(const Diagnosis& diagnosis) {
  const StepTimes* times = diagnosis.summary.model.typical_steps();
  for (const WorkLane& lane : diagnosis.log->lanes) {
    if (times != nullptr && lane.steps && lane.steps->median_ns == times->median_ns) {
      return &*lane.steps;
    }
  }
  return nullptr;
}

// The nearest to the median, of the steady steps in which nothing was merged.
Interval typical_step_within(const Steps& steps, Interval unmerged) {
  Interval typical = steps.typical;
  uint64_t least_distance = UINT64_MAX;
  for (const Step& step : steps.all) {
    if (!step.is_steady() || step.time.start < unmerged.start || step.time.end > unmerged.end) {
      continue;
    }
    const uint64_t distance =
        std::max(step.ns, steps.median_ns) - std::min(step.ns, steps.median_ns);
    if (distance < least_distance) typical = step.time;
    least_distance = std::min(least_distance, distance);
  }
  return typical;
}

// Sensors are read through pauses too, so they do not count.
Interval time_of(const Timeline& timeline) {
  Interval time{~model::Time{0}, 0};
  const auto widen = [&](model::Time start, model::Time end) {
    time = {std::min(time.start, start), std::max(time.end, end)};
  };
  for (const TrackGroup& group : timeline.groups) {
    for (const Track& track : group.tracks) {
      for (const SliceRow& row : track.rows) widen(row.front().start, row.back().end);
    }
  }
  for (const Step& step : timeline.steps) widen(step.time.start, step.time.end);
  return time;
}

}  // namespace

bool TimelineSink::wants(Table table) const {
  return table == Table::kSpans || table == Table::kKernels || table == Table::kCopies ||
         table == Table::kSamples || table == Table::kOffCpu || table == Table::kSeriesPoints;
}

void TimelineSink::on_spans(std::span<const model::Span> spans) {
  for (const model::Span& span : spans) {
    lanes_.add(lane_of(span), {span.start, span.end, kinds_.of(span), 1, span.correlation});
  }
}

void TimelineSink::add_gpu_work(const auto& work) {
  lanes_.add({index_of(work.device), TrackKind::kStream, index_of(work.stream)},
             {work.start, work.end, kinds_.of(work), 1, work.correlation});
}

void TimelineSink::on_kernels(std::span<const model::Kernel> kernels) {
  for (const model::Kernel& kernel : kernels) add_gpu_work(kernel);
}

void TimelineSink::on_copies(std::span<const model::Copy> copies) {
  for (const model::Copy& copy : copies) add_gpu_work(copy);
}

void TimelineSink::on_samples(std::span<const model::Sample> samples) {
  for (const model::Sample& sample : samples) {
    if (model::is_set(sample.event)) continue;
    lanes_.add({index_of(sample.thread), TrackKind::kSamples, 0},
               {sample.time, sample.time, kinds_.of(sample), 1, 0});
  }
}

void TimelineSink::on_off_cpu(std::span<const model::OffCpu> waits) {
  for (const model::OffCpu& wait : waits) {
    lanes_.add({index_of(wait.thread), TrackKind::kOffCpu, 0},
               {wait.start, wait.end, kinds_.of(wait), 1, 0});
  }
}

void TimelineSink::on_series_points(std::span<const model::SeriesPoint> points) {
  for (const model::SeriesPoint& point : points) curves_.add(point);
}

Timeline TimelineSink::finish(const Diagnosis& diagnosis) {
  Timeline timeline;
  const Steps* steps = steps_of(diagnosis);
  const model::Time focus = steps != nullptr ? steps->typical.start : ~model::Time{0};
  std::vector<EventLane> lanes = lanes_.finish(focus, timeline);
  if (lanes.empty()) return {};
  if (steps != nullptr) {
    timeline.steps = steps->all;
    timeline.typical_step = typical_step_within(*steps, timeline.unmerged);
    timeline.steady = {std::ranges::find_if(steps->all, &Step::is_steady)->time.start,
                       steps->all.back().time.end};
  }
  curves_.set_memory(diagnosis.summary.memory);
  lay_out_tracks(catalog_, std::move(lanes), curves_, timeline);
  timeline.descriptions = kinds_.finish();
  timeline.time = time_of(timeline);
  return timeline;
}

}  // namespace waveprof::analysis
