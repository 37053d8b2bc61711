#include "trace/workload/workload_selection.h"

#include "base/error.h"
#include "formats/workload/pass.h"
#include "trace/linked_source.h"
#include "trace/workload/workload_rows.h"

namespace waveprof::trace {
namespace {

class WorkloadKernels : public Source {
 public:
  explicit WorkloadKernels(const Workload& workload) : workload_(workload) {}
  void read(Catalog& catalog, Sink& sink) override { deliver_dispatches(workload_, catalog, sink); }

 private:
  const Workload& workload_;
};

struct KeptKernels : Sink {
  std::vector<std::pair<size_t, StringId>> rows_and_names;

  bool wants(Table table) const override { return table == Table::kKernels; }
  void on_kernels(std::span<const Kernel> kernels) override {
    for (const Kernel& kernel : kernels)
      rows_and_names.emplace_back(kernel.correlation - 1, kernel.name);
  }
};

}  // namespace

void check_workload_selection(const std::string& path, const Selection& selection) {
  if (selection.has_markers() || !selection.ranges.empty() || selection.rename_kernels) {
    fail_usage("{} is a workload, which has no ranges or marks; select by time or by GPU", path);
  }
  if (!selection.ranks.empty() || !selection.pids.empty() || !selection.tids.empty()) {
    fail_usage(
        "{} is a workload, which does not tell ranks, processes or threads apart; each rank has "
        "a folder of its own",
        path);
  }
}

void select_in_workload(Workload& workload, const Selection& selection) {
  if (!selection.changes_anything()) return;
  WorkloadKernels source(workload);
  Catalog catalog;
  KeptKernels kept;
  LinkedSource(source, selection).read(catalog, kept);

  Dispatches& all = workload.dispatches;
  Dispatches chosen{.operator_paths = all.operator_paths};
  NameIndex names(chosen.kernel_names);
  for (const auto& [row, name] : kept.rows_and_names)
    chosen.rows.emplace_back(all.rows[row]).kernel = names(catalog[name]);
  for (auto& [counter, values] : all.columns) {
    formats::Column& column = chosen.columns[counter];
    for (const auto& [row, name] : kept.rows_and_names) column.push_back(values[row]);
    values = {};
  }
  all = std::move(chosen);
}

}  // namespace waveprof::trace
