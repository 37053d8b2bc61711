#pragma once

#include "capture/id_map.h"
#include "capture/raw/part.h"
#include "capture/raw/timebase.h"
#include "model/sink.h"

namespace waveprof::capture {

// What the decoders of one raw part share.
class RawContext {
 public:
  RawContext(const RawPart& part, model::Catalog& catalog, model::Sink& sink, int64_t shift);

  const int64_t shift;
  model::Catalog& catalog;
  model::Batcher events;
  IdMap ids;
  model::ProcessId process{};

  model::Time time_of_ticks(uint64_t ticks) {
    return time_of_nanoseconds(timebase_.nanoseconds(ticks));
  }
  model::Time time_of_nanoseconds(uint64_t nanoseconds) {
    if (nanoseconds == 0) return 0;
    const model::Time time = nanoseconds + shift;
    if (time > latest_) latest_ = time;
    return time;
  }
  model::Time time_in(const Record& record, uint64_t stored) {
    return record.header.in_ticks != 0 && stored != 0 ? time_of_ticks(stored)
                                                      : time_of_nanoseconds(stored);
  }
  // The best guess at when a process ended that did not close its part.
  model::Time latest() const { return latest_; }

  model::ThreadId thread(uint32_t tid) { return tid == last_tid_ ? last_thread_ : add_thread(tid); }

  // Copies a record into a row of the model: with the catalog's ids, and times in nanoseconds.
  // A thread that the record leaves out is `default_thread`.
  void load_row(const Record& record, const model::TableSchema& schema, std::byte* row,
                model::ThreadId default_thread);

 private:
  // Where a table's rows hold what only this part understands.
  struct LocalFields {
    std::vector<uint32_t> times;
    std::vector<std::pair<uint32_t, model::Table>> ids;
  };

  model::ThreadId add_thread(uint32_t tid);

  std::vector<LocalFields> local_fields_;  // by table
  Timebase timebase_;
  model::Time latest_ = 0;
  int64_t last_tid_ = -1;
  model::ThreadId last_thread_{};
};

}  // namespace waveprof::capture
