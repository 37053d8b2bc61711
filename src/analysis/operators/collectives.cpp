#include "analysis/operators/collectives.h"

#include "analysis/operators/input_facts.h"
#include "analysis/operators/wording.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

// Libraries spell these in many ways. Empty if `text` names none.
std::string_view collective_in(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {
      {"allreduce", "all_reduce"},
      {"allgather", "all_gather"},
      {"reducescatter", "reduce_scatter"},
      {"alltoall", "all_to_all"},
      {"broadcast", "broadcast"},
      {"sendrecv", "send_recv"},
      {"barrier", "barrier"},
      {"reduce", "reduce"},
      {"send", "send"},
      {"recv", "recv"}};
  const std::string word = replace_all(to_lower(text), "_", "");
  for (const auto& [spelling, name] : kNames) {
    if (word.find(spelling) != std::string::npos) return name;
  }
  return "";
}

// The size is that of the whole buffer, of which each rank may give or get a part.
CollectiveRow describe(const Label& label, const model::Catalog& catalog) {
  CollectiveRow row{name_of_collective(label, catalog)};
  const trace::Arguments& arguments = label.work->arguments;
  if (const std::optional<trace::Collective>& stated = arguments.collective) {
    row.dtype = stated->type.name;
    row.bytes = stated->type.bytes *
                std::max(stated->input_elements.value_or(0), stated->output_elements.value_or(0));
    row.ranks = stated->group_size.value_or(0);
  } else if (label.operator_name == "record_param_comms" && !arguments.inputs.empty()) {
    // It takes the tensors that are sent first, and the number of ranks last.
    for (const trace::Argument& input : arguments.inputs) {
      const double elements = elements_of(input);
      if (input.position != 0 || input.type.bytes == 0 || !(elements < 1e18)) continue;
      row.dtype = input.type.name;
      row.bytes += static_cast<uint64_t>(elements) * input.type.bytes;
    }
    row.ranks = parse_unsigned(arguments.inputs.back().value).value_or(0);
    if (row.name == "all_gather") row.bytes *= row.ranks;
  }
  return row;
}

}  // namespace

// Where the trace does not describe it, the operators around it and its kernel say what it is.
std::string name_of_collective(const Label& label, const model::Catalog& catalog) {
  const std::optional<trace::Collective>& stated = label.work->arguments.collective;
  std::string_view name = stated ? collective_in(stated->name) : "";
  for (model::OperationId id = label.operation; name.empty() && model::is_set(id);
       id = catalog[id].parent) {
    const std::string_view caller = catalog[catalog[id].name];
    if (caller.find("c10d") != std::string_view::npos) name = collective_in(caller);
  }
  if (name.empty()) name = collective_in(catalog[label.kernel]);
  if (!name.empty()) return std::string(name);
  return stated ? stated->name : name_of_work({.kernel = label.kernel}, catalog);
}

std::vector<CollectiveRow> collectives_in(const Labels& labels,
                                          std::span<const LabelTotal> communication) {
  std::map<std::tuple<std::string, std::string, uint64_t, uint64_t>, CollectiveRow> by_key;
  for (const LabelTotal& total : communication) {
    const CollectiveRow kind = describe(labels[total.label], labels.catalog());
    CollectiveRow& row =
        by_key.try_emplace({kind.name, kind.dtype, kind.bytes, kind.ranks}, kind).first->second;
    row.calls += total.pieces;
    row.ns += total.ns;
    row.quickest_ns = row.ns / row.calls;
  }
  std::vector<CollectiveRow> rows;
  rows.reserve(by_key.size());
  for (auto& [key, row] : by_key) rows.push_back(std::move(row));
  return rows;
}

}  // namespace waveprof::analysis
