#include "formats/rocpd/standstills.h"

#include "formats/rocpd/enum_words.h"

namespace waveprof::formats {
namespace {

// The holder may be in another process, and so in other tables.
template <auto member>
constexpr auto of_holders_process = [](const Standstill& row, ProcessRows& process) {
  return process.catalog[process.catalog[row.holder].process].*member;
};

ThreadId read_holder(ProcessInput& input, Cells& cells) {
  Catalog& catalog = input.catalog;
  const Process& own = catalog[input.ids.id()];
  const Process key{own.host, catalog.intern(cells.text()), cells.narrow(), own.pass};
  const uint32_t tid = cells.narrow();
  return tid != 0 ? catalog.add(Thread{catalog.add(key), tid}) : ThreadId{};
}

Standstill read_row(ProcessInput& input, Cells cells) {
  Standstill row{cells.integer(), cells.integer(), cells.integer(), cells.integer()};
  set_by_word(row, row.cause, cells.text());
  set_by_word(row, row.state, cells.text());
  set_by_word(row, row.awaited, cells.text());
  row.flags = cells.narrow();
  row.thread = input.thread(cells);
  row.stack = input.stack(cells);
  row.holder = read_holder(input, cells);
  row.subject = input.catalog.intern(cells.text());
  row.thread_name = input.catalog.intern(cells.text());
  row.signal = cells.narrow();
  row.device = input.device(cells);
  if (!cells.next_is_null()) row.stream = input.ids.stream(cells.integer());
  return row;
}

}  // namespace

RocpdTable standstill_table() {
  const auto holder_tid = [](const Standstill& row, ProcessRows& process) {
    return is_set(row.holder) ? process.catalog[row.holder].tid : SqlValue();
  };
  const auto stream = [](const Standstill& row, ProcessRows& process) {
    return is_set(row.stream) ? process.catalog[row.stream].number : SqlValue();
  };
  return sql_table<ProcessRows>("waveprof_standstill", events_of<&ProcessTrace::standstills>)
      .numbered()
      .with(guid_column())
      .integer("tid", tid_of)
      .integer("start", field<&Standstill::start>)
      .integer("end", field<&Standstill::end>)
      .text("cause", [](const Standstill& row) { return word_in(row, row.cause); })
      .text("state", [](const Standstill& row) { return name_of(row.state); })
      .text("awaited", [](const Standstill& row) { return name_of(row.awaited); })
      .integer("stack_id", field<&Standstill::stack>)
      .integer("address", field<&Standstill::address>)
      .text("holder_guid", of_holders_process<&Process::guid>)
      .integer("holder_pid", of_holders_process<&Process::pid>)
      .integer("holder_tid", holder_tid)
      .text("subject", field<&Standstill::subject>)
      .text("thread_name", field<&Standstill::thread_name>)
      .integer("flags", field<&Standstill::flags>)
      .integer("signal", field<&Standstill::signal>)
      .integer("correlation_id", field<&Standstill::correlation>)
      .integer("agent_id", agent_of)
      .integer("stream_id", stream)
      .done();
}

void read_standstills(ProcessInput& input) {
  if (!input.importer.wants<Standstill>()) return;
  input.for_each("waveprof_standstill",
                 "SELECT start, end, address, correlation_id, cause, state, awaited, flags, tid, "
                 "stack_id, holder_guid, holder_pid, holder_tid, subject, thread_name, signal, "
                 "agent_id, stream_id FROM [waveprof_standstill@]",
                 [&](Cells cells) { input.importer.add(read_row(input, cells)); });
}

}  // namespace waveprof::formats
