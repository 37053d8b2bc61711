#include "trace/passes/joined_passes.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "formats/importer.h"
#include "formats/process_trace.h"
#include "trace/linked_source.h"
#include "trace/passes/join.h"
#include "trace/passes/runs.h"
#include "trace/select/excerpt.h"

namespace waveprof::trace {
namespace {

constexpr size_t kNoPass = SIZE_MAX;

std::vector<Run> runs_of(const Store& store) {
  std::vector<bool> is_counted(store.catalog.table<Counter>().size());
  for (const CounterValue& value : store.counter_values) is_counted[index_of(value.counter)] = true;
  std::vector<Run> runs = find_runs(store.catalog, is_counted);
  std::erase_if(runs, [](const Run& run) { return !run.is_pass; });
  return runs;
}

// Edits a store of several passes into one run.
class PassFolding {
 public:
  PassFolding(Store& store, std::vector<Run> runs)
      : store_(store),
        catalog_(store.catalog),
        runs_(std::move(runs)),
        pass_of_process_(catalog_.table<Process>().size(), kNoPass),
        is_left_(pass_of_process_.size()),
        targets_(catalog_.table<Device>().size()) {
    for (size_t pass = 0; pass < runs_.size(); ++pass) {
      for (const ProcessId id : runs_[pass].processes) pass_of_process_[index_of(id)] = pass;
    }
  }

  // Returns which processes are left.
  std::vector<bool> fold() {
    fold_kernels();
    keep_owners(store_.kernels);
    move_counter_values();
    keep_one_pass(store_.pc_samples);
    for (PcSample& sample : store_.pc_samples) move_to_match(sample);
    keep_one_pass(store_.spans);
    keep_one_pass(store_.copies);
    keep_one_pass(store_.allocations);
    keep_one_pass(store_.samples);
    keep_one_pass(store_.off_cpu);
    keep_one_pass(store_.series_points);
    keep_one_pass(store_.standstills);
    keep_one_pass(store_.call_totals);
    keep_one_pass(store_.waits);
    keep_one_pass(store_.memory_events);
    for (size_t id = 0; id < is_left_.size(); ++id) {
      if (pass_of_process_[id] == kNoPass || pass_of_process_[id] == main_) is_left_[id] = true;
    }
    return is_left_;
  }

 private:
  // The kernel that stands for a dispatch.
  struct Target {
    DeviceId device;
    uint64_t dispatch;
    uint64_t correlation;
  };

  size_t pass_of(const auto& row) const {
    return pass_of_process_[index_of(owner_of(catalog_, row))];
  }

  void fold_kernels() {
    const std::span<Kernel> kernels = store_.kernels;
    const std::vector<std::vector<uint32_t>> lists = kernels_of_runs(catalog_, kernels, runs_);
    std::vector<Pass> passes;
    passes.reserve(runs_.size());
    for (size_t i = 0; i < runs_.size(); ++i)
      passes.push_back(list_dispatches(catalog_, kernels, lists[i], runs_[i].name));
    const Join join = join_passes(std::move(passes));
    main_ = join.fullest_pass;
    catalog_.add_note(fmt::format(
        "{} passes are shown as one run, in which a kernel takes its mean time", runs_.size()));
    for (const std::string& note : join.notes) catalog_.add_note(note);

    std::vector<bool> is_repeat(kernels.size());
    for (size_t pass = 0; pass < lists.size(); ++pass) {
      for (size_t row = 0; row < lists[pass].size(); ++row) {
        const uint32_t own = lists[pass][row];
        const uint32_t match = join.dispatches.rows[join.places[pass][row]].origin;
        is_repeat[own] = own != match;
        targets_[index_of(kernels[own].device)][kernels[own].dispatch] = {
            kernels[match].device, kernels[match].dispatch, kernels[match].correlation};
      }
    }
    set_durations(join.dispatches);
    store_.kernels.erase_if(
        [&](const Kernel& kernel) { return is_repeat[&kernel - kernels.data()]; });
  }

  void keep_owners(const auto& rows) {
    for (const auto& row : rows) is_left_[index_of(owner_of(catalog_, row))] = true;
  }

  void set_durations(const Dispatches& joined) {
    const formats::Column* const durations = joined.find(kDurationColumn);
    for (size_t row = 0; durations != nullptr && row < joined.rows.size(); ++row) {
      Kernel& kernel = store_.kernels[joined.rows[row].origin];
      if (!std::isnan((*durations)[row]))
        kernel.end = kernel.start + std::llround((*durations)[row]);
    }
  }

  // Returns false if the row's kernel is unknown.
  bool move_to_match(auto& row) const {
    const auto& targets = targets_[index_of(row.device)];
    const auto target = targets.find(row.dispatch);
    if (target == targets.end()) return false;
    row.device = target->second.device;
    row.dispatch = target->second.dispatch;
    if constexpr (requires { row.correlation; }) row.correlation = target->second.correlation;
    return true;
  }

  // Of a counter that several passes read for a dispatch, the first counts.
  void move_counter_values() {
    std::map<StringId, std::set<size_t>> passes_of_name;
    for (const Counter& counter : catalog_.all<Counter>())
      passes_of_name[counter.name].insert(pass_of(counter));
    std::map<std::pair<CounterId, DeviceId>, CounterId> moved;
    std::map<std::pair<CounterId, uint64_t>, size_t> first_pass;  // by counter and dispatch
    SpillVector<CounterValue> values = std::move(store_.counter_values);
    std::stable_sort(values.begin(), values.end(),
                     [&](const auto& a, const auto& b) { return pass_of(a) < pass_of(b); });
    for (CounterValue value : values) {
      const size_t pass = pass_of(value);
      if (pass != kNoPass && !move_to_match(value) && pass != main_) continue;
      CounterId& id = moved[{value.counter, value.device}];
      if (!is_set(id)) {
        Counter counter = catalog_[value.counter];
        counter.device = value.device;
        id = catalog_.add(counter);
      }
      value.counter = id;
      const bool may_repeat = passes_of_name[catalog_[id].name].size() > 1;
      if (may_repeat && first_pass.try_emplace({id, value.dispatch}, pass).first->second != pass)
        continue;
      store_.counter_values.push_back(value);
    }
  }

  // Each kind of row comes from the main pass or, if that has none, from the first that has.
  template <class Row>
  void keep_one_pass(SpillVector<Row>& rows) {
    const auto kind_of = [](const Row& row) {
      if constexpr (requires { row.domain; }) return row.domain;
      return Domain{};
    };
    std::map<Domain, size_t> chosen;
    for (const Row& row : rows) {
      const size_t pass = pass_of(row);
      size_t& best = chosen.try_emplace(kind_of(row), pass).first->second;
      if (best != main_ && (pass == main_ || pass < best)) best = pass;
    }
    rows.erase_if([&](const Row& row) {
      return pass_of(row) != kNoPass && pass_of(row) != chosen[kind_of(row)];
    });
    keep_owners(rows);
  }

  Store& store_;
  Catalog& catalog_;
  std::vector<Run> runs_;
  std::vector<size_t> pass_of_process_;
  std::vector<bool> is_left_;                                  // by process
  std::vector<std::unordered_map<uint64_t, Target>> targets_;  // by device, then by dispatch
  size_t main_ = 0;
};

}  // namespace

bool may_have_passes(std::span<const Input> files) {
  std::set<uint32_t> numbers;
  std::set<std::string> unnumbered;
  for (const Input& input : files) {
    if (input.may_have_passes) return true;
    const uint32_t number = input.run.empty() ? 0 : pass_of(input.path);
    if (number != 0) numbers.insert(number);
    if (number != 0 || files.size() == 1) continue;
    const auto find_counters = input.format->find_counters;
    if (find_counters != nullptr ? find_counters(input) : input.has_counters)
      unnumbered.insert(input.run.empty() ? input.path : input.run);
  }
  return numbers.size() + unnumbered.size() > 1;
}

void JoinedPasses::read(Catalog& catalog, Sink& sink) {
  // Linking comes first, since a kernel without a match loses the calls of its pass.
  Store store = LinkedSource(reader_).load();
  std::vector<Run> runs = runs_of(store);
  const std::vector<bool> is_kept =
      runs.size() > 1 ? PassFolding(store, std::move(runs)).fold()
                      : std::vector<bool>(store.catalog.table<Process>().size(), true);
  const auto is_left_out = [&](Table table, uint32_t id) {
    return table == Table::kProcesses && !is_kept[id];
  };
  Excerpt excerpt(store.catalog, catalog, sink, is_left_out, 0, UINT64_MAX);
  sink.promise(Promise::kLinked);
  store.replay(excerpt);
  excerpt.finish();
  sink.promise(Promise::kEnd);
  for (const Loss& loss : store.catalog.losses()) catalog.count_loss(loss.name, loss.count);
}

}  // namespace waveprof::trace
