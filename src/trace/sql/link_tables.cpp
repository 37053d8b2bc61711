#include "trace/sql/link_tables.h"

#include <fmt/format.h>

#include "formats/process_trace.h"

namespace waveprof::trace {
namespace {

using enum Unit;

std::optional<uint32_t> if_set(auto id) {
  return is_set(id) ? std::optional(index_of(id)) : std::nullopt;
}

std::optional<std::string> if_given(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(std::string(text));
}

ResultTable span_table(const Store& store, Links& links) {
  const Catalog& catalog = store.catalog;
  const auto link = [&](SpanId SpanLinks::* member) {
    return [&, member](const Span& span) { return if_set(links.of(store.id_of(span)).*member); };
  };
  const auto is_inferred = [&](const Span& span) {
    return links.of(store.id_of(span)).forward_is_inferred;
  };
  return make_table<Span>(
      "spans", "", std::span<const Span>(store.spans),
      {{"id", "", kPlain, [&](const Span& span) { return index_of(store.id_of(span)); }},
       {"pid", "", kPlain, [&](const Span& span) { return catalog[owner_of(catalog, span)].pid; }},
       {"tid", "", kPlain, [&](const Span& span) { return catalog[span.thread].tid; }},
       {"domain", "", kWord, [](const Span& span) { return name_of(span.domain); }},
       {"name", "", kName, [&](const Span& span) { return catalog[span.name]; }},
       {"start", "", kPlain, &Span::start},
       {"end", "", kPlain, &Span::end},
       {"parent_id", "", kPlain, link(&SpanLinks::parent)},
       {"range_id", "", kPlain, link(&SpanLinks::range)},
       {"operator_id", "", kPlain, link(&SpanLinks::op)},
       {"call_id", "", kPlain, link(&SpanLinks::call)},
       {"forward_id", "", kPlain, link(&SpanLinks::forward)},
       {"forward_is_inferred", "", kPlain, is_inferred}});
}

ResultTable work_table(const Store& store, Links& links) {
  const Catalog& catalog = store.catalog;
  std::vector<WorkId> ids(store.work_count());
  for (uint32_t place = 0; place < ids.size(); ++place) ids[place] = WorkId{place + 1};
  const auto of_work = [&](auto get) {
    return [&, get](WorkId id) { return store.visit(id, get); };
  };
  const auto kind = [&](WorkId id) {
    return index_of(id) <= store.kernels.size() ? "kernel" : "copy";
  };
  const auto name = [&](const auto& work) {
    if constexpr (requires { work.name; }) {
      return catalog[work.name];
    } else {
      return name_of(work.kind);
    }
  };
  const auto pid = [&](const auto& work) { return catalog[owner_of(catalog, work)].pid; };
  const auto gpu = [&](const auto& work) {
    return is_set(work.device) ? std::optional(catalog[work.device].index) : std::nullopt;
  };
  const auto stream = [&](const auto& work) {
    return is_set(work.stream) ? std::optional(catalog[work.stream].number) : std::nullopt;
  };
  return make_table<WorkId>(
      "gpu_work", "", std::move(ids),
      {{"id", "", kPlain, [](WorkId id) { return index_of(id); }},
       {"kind", "", kWord, kind},
       {"name", "", kKernelName, of_work(name)},
       {"pid", "", kPlain, of_work(pid)},
       {"gpu", "", kPlain, of_work(gpu)},
       {"stream", "", kPlain, of_work(stream)},
       {"start", "", kPlain, of_work([](const auto& work) { return work.start; })},
       {"end", "", kPlain, of_work([](const auto& work) { return work.end; })},
       {"launch_id", "", kPlain, [&](WorkId id) { return if_set(links.of(id).launch); }},
       {"previous_id", "", kPlain, [&](WorkId id) { return if_set(links.of(id).previous); }}});
}

ResultTable wait_table(const Store& /*store*/, Links& links) {
  using Row = Dependency;
  return make_table<Row>(
      "waits", "", links.dependencies(),
      {{"span_id", "", kPlain, [](const Row& row) { return index_of(row.call); }},
       {"waiter_id", "", kPlain, [](const Row& row) { return if_set(row.waiter); }},
       {"awaited_id", "", kPlain, [](const Row& row) { return if_set(row.awaited); }},
       {"is_inferred", "", kPlain, &Row::is_inferred}});
}

ResultTable argument_table(const Store& store, Links& links) {
  struct Row {
    uint32_t span;
    const Argument* input;
  };
  std::vector<Row> rows;
  for (const Span& span : store.spans) {
    for (const Argument& input : links.arguments_of(store.id_of(span)).inputs) {
      if (input.kind != Argument::Kind::kNone)
        rows.push_back({index_of(store.id_of(span)), &input});
    }
  }
  const auto sizes = [](std::vector<int64_t> Argument::* member) {
    return [member](const Row& row) -> std::optional<std::string> {
      const std::vector<int64_t>& list = row.input->*member;
      const bool is_known =
          row.input->kind == Argument::Kind::kTensor && list.size() == row.input->shape.size();
      if (!is_known) return std::nullopt;
      return fmt::format("[{}]", fmt::join(list, ","));
    };
  };
  return make_table<Row>(
      "arguments", "", std::move(rows),
      {{"span_id", "", kPlain, &Row::span},
       {"position", "", kPlain, [](const Row& row) { return row.input->position; }},
       {"type", "", kWord, [](const Row& row) { return if_given(row.input->type.name); }},
       {"shape", "", kWord, sizes(&Argument::shape)},
       {"strides", "", kWord, sizes(&Argument::strides)},
       {"value", "", kWord, [](const Row& row) { return if_given(row.input->value); }}});
}

ResultTable collective_table(const Store& store, Links& links) {
  struct Row {
    uint32_t span;
    const Collective* call;
  };
  std::vector<Row> rows;
  for (const Span& span : store.spans) {
    const std::optional<Collective>& call = links.arguments_of(store.id_of(span)).collective;
    if (call) rows.push_back({index_of(store.id_of(span)), &*call});
  }
  return make_table<Row>(
      "collective_calls", "", std::move(rows),
      {{"span_id", "", kPlain, &Row::span},
       {"name", "", kWord, [](const Row& row) { return row.call->name; }},
       {"type", "", kWord, [](const Row& row) { return if_given(row.call->type.name); }},
       {"input_elements", "", kCount, [](const Row& row) { return row.call->input_elements; }},
       {"output_elements", "", kCount, [](const Row& row) { return row.call->output_elements; }},
       {"group_size", "", kCount, [](const Row& row) { return row.call->group_size; }},
       {"group_name", "", kWord, [](const Row& row) { return if_given(row.call->group); }}});
}

constexpr std::pair<std::string_view, ResultTable (*)(const Store&, Links&)> kTables[] = {
    {"spans", span_table},
    {"gpu_work", work_table},
    {"waits", wait_table},
    {"arguments", argument_table},
    {"collective_calls", collective_table}};

}  // namespace

std::vector<std::string> link_table_names() {
  std::vector<std::string> names;
  for (const auto& [name, make] : kTables) names.emplace_back(name);
  return names;
}

ResultTable link_table(std::string_view name, const Store& store, Links& links) {
  const auto is_named = [name](const auto& table) { return table.first == name; };
  return std::ranges::find_if(kTables, is_named)->second(store, links);
}

}  // namespace waveprof::trace
