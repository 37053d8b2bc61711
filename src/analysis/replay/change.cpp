#include "analysis/replay/change.h"

namespace waveprof::analysis {

void Change::add(const Change& other) {
  for (const auto& [label, more] : other.of_label) {
    WorkLeft& left = of_label[label];
    left = {left.gpu * more.gpu,
            left.launches * more.launches,
            left.host * more.host,
            left.gaps * more.gaps,
            left.runs_beside || more.runs_beside,
            left.is_awaited && more.is_awaited};
  }
  for (size_t kind = 0; kind < kCallKinds; ++kind) {
    of_calls[kind] = {of_calls[kind].time * other.of_calls[kind].time,
                      of_calls[kind].wait && other.of_calls[kind].wait};
  }
  speeds_up_workers |= other.speeds_up_workers;
  host_work.insert(host_work.end(), other.host_work.begin(), other.host_work.end());
}

Change replayed_as_graphs(const Labels& labels) {
  Change change;
  for (uint32_t id = 0; id < labels.size(); ++id) {
    change.of_label[LabelId{id}] = {.host = {0.05, 0.01, 0}, .gaps = {1, 0.3, 0}};
  }
  return change;
}

Change overlapped(const Labels& labels, bool (*is_moved)(const Label&), Estimate share) {
  const Estimate left = share.rest();
  Change change;
  for (uint32_t id = 0; id < labels.size(); ++id) {
    if (is_moved(labels[LabelId{id}])) {
      change.of_label[LabelId{id}] = {.gpu = left, .runs_beside = true};
    }
  }
  return change;
}

}  // namespace waveprof::analysis
