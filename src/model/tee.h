#pragma once

#include <algorithm>
#include <vector>

#include "model/sink.h"

namespace waveprof::model {

// Hands every row to several sinks, so that an input is read once for all of them.
class Tee : public Sink {
 public:
  explicit Tee(std::vector<Sink*> sinks) : sinks_(std::move(sinks)) {}

  bool wants(Table table) const override {
    return std::any_of(sinks_.begin(), sinks_.end(),
                       [&](const Sink* sink) { return sink->wants(table); });
  }

  void on_rows(Table table, const std::byte* rows, size_t count) override {
    for (Sink* sink : sinks_) sink->on_rows(table, rows, count);
  }

 private:
  std::vector<Sink*> sinks_;
};

}  // namespace waveprof::model
