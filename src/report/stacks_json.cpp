#include <algorithm>

#include "base/kernel_name.h"
#include "report/stacks_view.h"

namespace waveprof::report {
namespace {

using analysis::Cast;
using analysis::Stance;
using model::Standstill;

template <class Value>
void write_if_known(JsonWriter& json, std::string_view key, bool is_known, Value value) {
  is_known ? json.field(key, value) : json.key(key).null();
}

void write_thread(JsonWriter& json, const Cast& cast, const Stance& stance) {
  const model::Catalog& catalog = cast.catalog;
  const Standstill& row = stance.row;
  json.field("tid", catalog[row.thread].tid);
  json.field("name", cast.thread_name(stance));
  json.field("system_name", catalog[catalog[row.thread].name]);
  json.field("state", name_of(row.state));
  json.field("doing", stance.phrase);
  write_if_known(json, "waits_for", row.awaited != Standstill::Awaited::kUnknown,
                 name_of(row.awaited));
  write_if_known(json, "holder_tid", is_set(row.holder), catalog[row.holder].tid);
  json.field("holds_gil", stance.has(Standstill::kHoldsGil));
  write_if_known(json, "standing_ns", row.cause != Standstill::Cause::kAskedFor,
                 stance.standing_ns());
  json.key("frames").objects(analysis::frames_of(row.stack, catalog), [&](model::FrameId id) {
    const model::Frame& frame = catalog[id];
    json.field("function", catalog[frame.function]);
    json.field("file", catalog[frame.file]);
    json.field("line", frame.line);
    json.field("module", catalog[frame.module]);
  });
}

void write_owner(JsonWriter& json, const Cast& cast, model::ProcessId process) {
  const std::optional<uint32_t> rank = cast.rank_of(process);
  json.field("pid", cast.catalog[process].pid);
  write_if_known(json, "rank", rank.has_value(), rank.value_or(0));
}

void write_processes(JsonWriter& json, const Cast& cast) {
  std::vector<std::span<const Stance>> processes;
  for (std::span<const Stance> rest = cast.all(); !rest.empty();) {
    const auto end = std::ranges::find_if(rest, [&](const Stance& stance) {
      return cast.process_of(stance) != cast.process_of(rest[0]);
    });
    processes.emplace_back(rest.begin(), end);
    rest = {end, rest.end()};
  }
  json.key("processes").objects(processes, [&](std::span<const Stance> threads) {
    const model::Process& process = cast.catalog[cast.process_of(threads[0])];
    write_owner(json, cast, cast.process_of(threads[0]));
    json.field("parent_pid", process.parent_pid);
    json.field("host", cast.catalog[process.host]);
    json.field("command", cast.catalog[process.command]);
    json.key("threads").objects(threads,
                                [&](const Stance& stance) { write_thread(json, cast, stance); });
  });
}

void write_references(JsonWriter& json, std::string_view key, const Cast& cast,
                      const analysis::Stances& threads) {
  json.key(key).objects(threads, [&](const Stance* stance) {
    const model::Frame& place = cast.catalog[stance->place];
    write_owner(json, cast, cast.process_of(*stance));
    json.field("tid", cast.catalog[stance->row.thread].tid);
    json.field("file", cast.catalog[place.file]);
    json.field("line", place.line);
  });
}

}  // namespace

void write_stacks_json(JsonWriter& json, const StacksResult& result) {
  const Cast& cast = result.cast;
  const model::Catalog& catalog = cast.catalog;
  json.begin_object();
  write_processes(json, cast);
  json.key("groups").objects(result.groups, [&](const analysis::StackGroup& group) {
    json.field("is_odd", group.is_odd);
    json.field("doing", group.threads[0]->phrase);
    write_references(json, "threads", cast, group.threads);
  });
  json.key("holdups").objects(result.holdups, [&](const analysis::Holdup& holdup) {
    json.field("title", holdup.title);
    json.field("evidence", holdup.account);
    write_references(json, "culprits", cast, holdup.culprits);
    write_references(json, "waiters", cast, holdup.waiters);
  });
  json.key("unfinished_gpu_work").objects(cast.scene.gpu_work, [&](const Standstill& work) {
    json.field("name", readable_kernel_name(catalog[work.subject]));
    write_owner(json, cast, catalog[work.device].process);
    json.field("gpu", catalog[work.device].index);
    json.field("stream", catalog[work.stream].number);
    json.field("standing_ns", work.end - work.start);
  });
  json.key("notes").values(result.notes);
  json.end_object();
}

}  // namespace waveprof::report
