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
    : shift(shift), catalog(catalog), events(sink), ids(catalog), timebase_(clock_pairs(part)) {
  local_fields_.resize(index_of(model::schemas().back().table) + 1);
  for (const model::TableSchema& schema : model::schemas()) {
    LocalFields& fields = local_fields_[index_of(schema.table)];
    for (const Column& column : schema.columns) {
      if (column.is_time()) fields.times.push_back(column.offset);
      if (column.type == Column::Type::kId) fields.ids.emplace_back(column.offset, column.target);
    }
  }
}

model::ThreadId RawContext::add_thread(uint32_t tid) {
  last_tid_ = tid;
  last_thread_ = catalog.add(model::Thread{.process = process, .tid = tid});
  return last_thread_;
}

void RawContext::load_row(const Record& record, const model::TableSchema& schema, std::byte* row,
                          model::ThreadId default_thread) {
  record.copy_to(row, schema.row_bytes);
  const LocalFields& fields = local_fields_[index_of(schema.table)];
  for (const uint32_t offset : fields.times) {
    auto& time = *reinterpret_cast<model::Time*>(row + offset);
    time = time_in(record, time);
  }
  for (const auto& [offset, table] : fields.ids) {
    auto& id = *reinterpret_cast<uint32_t*>(row + offset);
    if (table == model::Table::kProcesses) {
      id = index_of(process);
    } else if (table == model::Table::kThreads) {
      id = index_of(id != 0 ? thread(id) : default_thread);
    } else if (id != 0) {
      id = ids.find(table, id);
    }
  }
}

}  // namespace waveprof::capture
