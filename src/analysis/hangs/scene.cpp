#include "analysis/hangs/scene.h"

#include <algorithm>
#include <tuple>

#include "model/by_id.h"

namespace waveprof::analysis {
namespace {

using model::Standstill;
using model::Time;
using Cause = Standstill::Cause;

constexpr uint64_t kReturnsApartNs = 250'000'000;
constexpr uint64_t kNextLookNs = 1'000'000'000;
// A thread that left no sign for this long, though it was not stalled, has ended.
constexpr uint64_t kSilenceNs = 2'000'000'000;

bool is_final(const Standstill& row) {
  return row.cause == Cause::kEnded || row.cause == Cause::kAskedFor;
}

// The row that says that it is stalled, unless it has moved on since.
const Standstill* open_stall(std::span<const Standstill> rows) {
  const auto last = std::ranges::max_element(
      rows, {}, [](const Standstill& row) { return std::tuple(row.end, row.start, row.cause); });
  return last != rows.end() && last->cause == Cause::kStalled ? &*last : nullptr;
}

Time time_of(std::span<const Scene::Thread> threads) {
  Time latest = 0;
  for (const Scene::Thread& thread : threads) latest = std::max(latest, thread.row.end);
  return latest;
}

// A stream's work is written when it has been unfinished for a while, and again when it finishes.
std::vector<Standstill> unfinished_at(std::span<const Standstill> rows,
                                      const std::map<model::ProcessId, Time>& times,
                                      const model::Catalog& catalog) {
  std::map<std::tuple<model::StreamId, model::DeviceId, Time>, Standstill> stalls;
  for (const Standstill& row : rows) {
    Standstill& known = stalls[{row.stream, row.device, row.start}];
    if (known.cause != Cause::kMovedOn) known = row;
  }
  std::vector<Standstill> unfinished;
  for (auto [key, row] : stalls) {
    const auto time = times.find(catalog[row.device].process);
    if (time == times.end() || row.start > time->second) continue;
    if (row.cause == Cause::kMovedOn && row.end < time->second) continue;
    row.end = time->second;
    unfinished.push_back(row);
  }
  std::ranges::stable_sort(unfinished, {}, &Standstill::correlation);
  return unfinished;
}

}  // namespace

bool SceneLog::wants(model::Table table) const {
  return table == model::Table::kStandstills || table == model::Table::kSamples ||
         table == model::Table::kSpans;
}

void SceneLog::on_standstills(std::span<const Standstill> rows) {
  for (const Standstill& row : rows) {
    (is_set(row.device) ? gpu_rows_ : at_id(of_thread_, row.thread).rows).push_back(row);
  }
}

void SceneLog::on_samples(std::span<const model::Sample> samples) {
  for (const model::Sample& sample : samples) {
    model::Sample& last = at_id(of_thread_, sample.thread).last_sample;
    if (sample.time > last.time && !is_set(sample.event)) last = sample;
  }
}

void SceneLog::on_spans(std::span<const model::Span> spans) {
  for (const model::Span& span : spans) {
    if (!model::is_api(span.domain)) continue;
    History& history = at_id(of_thread_, span.thread);
    if ((span.flags & model::Span::kUnfinished) != 0) {
      history.open_call = span.name;
    } else if (history.returns.empty() || span.end - history.returns.back() > kReturnsApartNs) {
      history.returns.push_back(span.end);
    }
  }
}

// From outside, a thread that keeps making the same call can look like one that never returns.
Scene::Thread SceneLog::as_seen(const History& history, const Standstill& row) {
  // The look that is kept of a signal may be the one before the stall was seen.
  const auto says_stalled = [&](const Standstill& other) {
    return other.cause == Cause::kStalled && other.start == row.start &&
           other.end <= row.end + kNextLookNs;
  };
  Scene::Thread thread{
      row, row.cause == Cause::kAskedFor || std::ranges::any_of(history.rows, says_stalled),
      history.open_call};
  const auto disproves = [&](Time time) {
    return row.start + kReturnsApartNs < time && time < row.end;
  };
  if ((row.flags & Standstill::kSpins) != 0 && std::ranges::any_of(history.returns, disproves)) {
    thread.is_stalled = false;
    thread.row.start = row.end;
  }
  if (!is_set(row.stack)) thread.row.stack = history.last_sample.stack;
  return thread;
}

std::vector<Scene::Thread> SceneLog::last_look(const Histories& process) {
  Time latest = 0;
  for (const History* history : process) {
    for (const Standstill& row : history->rows) {
      if (is_final(row)) latest = std::max(latest, row.end);
    }
  }
  std::vector<Scene::Thread> threads;
  for (const History* history : process) {
    const auto row = std::ranges::find_if(history->rows, [&](const Standstill& each) {
      return is_final(each) && each.end == latest;
    });
    if (row != history->rows.end()) threads.push_back(as_seen(*history, *row));
  }
  return threads;
}

// For a launcher that was killed too, or still runs. Threads that moved are where last seen.
std::vector<Scene::Thread> SceneLog::last_known(const Histories& process, bool was_cut_short) {
  std::vector<Scene::Thread> threads;
  for (const History* history : process) {
    if (const Standstill* stall = open_stall(history->rows)) {
      threads.push_back(as_seen(*history, *stall));
    }
  }
  if (threads.empty() && !was_cut_short) return {};
  const Time stalled_until = time_of(threads);
  for (Scene::Thread& thread : threads) thread.row.end = stalled_until;
  Time latest = stalled_until;
  for (const History* history : process) latest = std::max(latest, history->last_sample.time);

  for (const History* history : process) {
    if (open_stall(history->rows) != nullptr) continue;
    const model::Sample& sample = history->last_sample;
    Standstill seen{.start = sample.time,
                    .end = sample.time,
                    .cause = Cause::kMovedOn,
                    .thread = sample.thread,
                    .stack = sample.stack};
    for (const Standstill& row : history->rows) {
      if (is_set(row.stack) && row.end > seen.end) seen = row;
    }
    const auto is_held_by_it = [&](const Scene::Thread& other) {
      return other.row.holder == seen.thread;
    };
    if (seen.end == 0) continue;
    if (seen.end + kSilenceNs < latest && std::ranges::none_of(threads, is_held_by_it)) continue;
    threads.push_back({seen, false, history->open_call});
  }
  return threads;
}

Scene SceneLog::scene(const model::Catalog& catalog) const {
  std::map<model::ProcessId, Histories> processes;
  for (uint32_t id = 1; id < of_thread_.size(); ++id) {
    processes[catalog[model::ThreadId{id}].process].push_back(&of_thread_[id]);
  }
  Scene scene;
  std::map<model::ProcessId, Time> times;
  for (const auto& [process, histories] : processes) {
    std::vector<Scene::Thread> threads = last_look(histories);
    if (!threads.empty()) {
      const bool is_live = threads[0].row.cause == Cause::kAskedFor;
      scene.occasion = is_live ? Scene::Occasion::kLive : Scene::Occasion::kEnded;
      scene.signal = std::max(scene.signal, threads[0].row.signal);
    } else {
      threads = last_known(histories, (catalog[process].flags & model::Process::kUnclosed) != 0);
    }
    if (threads.empty()) continue;
    if (scene.occasion == Scene::Occasion::kNone) scene.occasion = Scene::Occasion::kCut;
    times[process] = time_of(threads);
    scene.threads.insert(scene.threads.end(), threads.begin(), threads.end());
  }
  std::ranges::sort(scene.threads, {}, [&](const Scene::Thread& each) {
    const model::Thread& thread = catalog[each.row.thread];
    const model::Process& process = catalog[thread.process];
    return std::tuple(catalog[process.host], process.pid, thread.process, thread.tid != process.pid,
                      thread.tid);
  });
  scene.gpu_work = unfinished_at(gpu_rows_, times, catalog);
  return scene;
}

}  // namespace waveprof::analysis
