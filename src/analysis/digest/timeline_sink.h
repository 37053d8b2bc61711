#pragma once

#include "analysis/digest/curve_tracks.h"
#include "analysis/digest/event_lanes.h"
#include "analysis/digest/timeline.h"
#include "model/sink.h"

namespace waveprof::analysis {

struct Diagnosis;

// Makes a timeline of bounded size while events stream past.
class TimelineSink : public model::Sink {
 public:
  explicit TimelineSink(model::Catalog& catalog)
      : catalog_(catalog), kinds_(catalog), curves_(catalog) {}

  bool wants(model::Table table) const override;
  void on_spans(std::span<const model::Span> spans) override;
  void on_kernels(std::span<const model::Kernel> kernels) override;
  void on_copies(std::span<const model::Copy> copies) override;
  void on_samples(std::span<const model::Sample> samples) override;
  void on_off_cpu(std::span<const model::OffCpu> waits) override;
  void on_series_points(std::span<const model::SeriesPoint> points) override;

  // The diagnosis is of the same events.
  Timeline finish(const Diagnosis& diagnosis);

 private:
  void add_gpu_work(const auto& work);

  model::Catalog& catalog_;
  EventKinds kinds_;
  EventLanes lanes_;
  CurveTracks curves_;
};

}  // namespace waveprof::analysis
