// A reader of simulated events, which a test writes down one by one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trace/linked_source.h"

namespace waveprof::trace {

inline constexpr uint32_t kMain = 100;  // the process's id, and so its first thread's

struct Call {
  std::string name;
  Time start;
  Time end;
  uint32_t tid = kMain;
  uint64_t correlation = 0;
  uint64_t value = 0;
  uint32_t flags = 0;
  std::string details;
};

class SimulatedReader : public Source {
 public:
  void range(const Call& call) { span(Domain::kRange, call); }
  void op(const Call& call) { span(Domain::kOperator, call); }
  void api(const Call& call) { span(Domain::kCudaRuntime, call); }

  void span(Domain domain, const Call& call) {
    steps.emplace_back([=](Catalog& catalog, Batcher& rows) {
      rows.add(Span{.start = call.start,
                    .end = call.end,
                    .correlation = call.correlation,
                    .value = call.value,
                    .thread = thread(catalog, call.tid),
                    .name = catalog.intern(call.name),
                    .domain = domain,
                    .flags = call.flags,
                    .details = catalog.intern(call.details)});
    });
  }

  void kernel(const Call& run, uint64_t stream_number = 7) {
    steps.emplace_back([=](Catalog& catalog, Batcher& rows) {
      rows.add(Kernel{.start = run.start,
                      .end = run.end,
                      .correlation = run.correlation,
                      .name = catalog.intern(run.name),
                      .device = device(catalog),
                      .stream = stream(catalog, stream_number),
                      .thread = thread(catalog, run.tid)});
    });
  }

  // A launch at `time`, whose kernel runs long after every span has ended.
  void launch(const std::string& name, Time time, uint32_t tid = kMain) {
    api({"cudaLaunchKernel", time, time + 1, tid, ++last_correlation_});
    kernel({name, time + 1'000'000, time + 1'000'001, 0, last_correlation_});
  }

  void wait(Wait row, uint64_t stream_number, uint64_t event_stream_number = 0) {
    steps.emplace_back([=](Catalog& catalog, Batcher& rows) mutable {
      row.device = device(catalog);
      row.stream = stream(catalog, stream_number);
      row.event_stream = stream(catalog, event_stream_number);
      rows.add(row);
    });
  }

  void name_thread(uint32_t tid, const std::string& name) {
    steps.emplace_back([=](Catalog& catalog, Batcher& /*rows*/) {
      catalog.add(Thread{process(catalog), tid, catalog.intern(name)});
    });
  }

  void promise(Promise promise) {
    steps.emplace_back([=](Catalog& /*catalog*/, Batcher& rows) { rows.promise(promise); });
  }

  void read(Catalog& catalog, Sink& sink) override {
    ++readings;
    Batcher rows(sink);
    for (const auto& step : steps) step(catalog, rows);
    rows.flush();
  }

  Store load(const Selection& selection = {}) { return LinkedSource(*this, selection).load(); }

  std::vector<std::function<void(Catalog&, Batcher&)>> steps;
  int readings = 0;

 private:
  static ProcessId process(Catalog& catalog) { return catalog.add(Process{.pid = kMain}); }
  static DeviceId device(Catalog& catalog) { return catalog.add(Device{process(catalog)}); }
  static ThreadId thread(Catalog& catalog, uint32_t tid) {
    return catalog.add(Thread{process(catalog), tid});
  }
  static StreamId stream(Catalog& catalog, uint64_t number) {
    return catalog.add(Stream{number, process(catalog)});
  }

  uint64_t last_correlation_ = 1000;
};

}  // namespace waveprof::trace
