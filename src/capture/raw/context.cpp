#include "capture/raw/context.h"

namespace waveprof::capture {
namespace {

using model::Column;
using model::index_of;

std::vector<ClockPair> clock_pairs(const RawPart& part) {
  std::vector<ClockPair> pairs{part.header().launched, part.header().opened, part.header().closed};
  for (const Chunk& chunk : part.chunks()) pairs.push_back(chunk.header.opened);
  return pairs;
}

}  // namespace

RawContext::RawContext(const RawPart& part, model::Catalog& catalog, model::Sink& sink,
                       int64_t shift)
    : shift(shift), catalog(catalog), events(sink), ids(catalog), timebase_(clock_pairs(part)) {}

model::ThreadId RawContext::add_thread(uint32_t tid) {
  last_tid_ = tid;
  last_thread_ = catalog.add(model::Thread{.process = process, .tid = tid});
  return last_thread_;
}

void RawContext::load_row(const Record& record, const model::TableSchema& schema, std::byte* row,
                          model::ThreadId default_thread) {
  record.copy_to(row, schema.row_bytes);
  for (const Column& column : schema.columns) {
    if (column.is_time()) column.store(row, time_in(record, column.load(row)));
    if (column.type != Column::Type::kId) continue;
    const uint64_t local = column.load(row);
    if (column.target == model::Table::kProcesses) {
      column.store(row, index_of(process));
    } else if (column.target == model::Table::kThreads) {
      column.store(row, index_of(local != 0 ? thread(local) : default_thread));
    } else {
      column.store(row, ids.find(column.target, local));
    }
  }
}

}  // namespace waveprof::capture
