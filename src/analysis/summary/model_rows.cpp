#include "analysis/summary/model_rows.h"

#include <algorithm>
#include <cmath>

#include "analysis/operators/collectives.h"
#include "analysis/steps/work_log.h"
#include "analysis/usage/closer_look.h"
#include "base/json_writer.h"

namespace waveprof::analysis {
namespace {

// An element for each input, as in PyTorch's traces: a list of tensors is a list of shapes.
void write_by_input(JsonWriter& json, std::span<const trace::Argument> inputs, const auto& write) {
  json.begin_array();
  while (!inputs.empty()) {
    const auto same =
        std::ranges::equal_range(inputs, inputs[0].position, {}, &trace::Argument::position);
    write(inputs.first(same.size()));
    inputs = inputs.subspan(same.size());
  }
  json.end_array();
}

class RowMaker {
 public:
  void add(const OperatorTotal& total, Effort WorkRow::* column, const Effort& effort) {
    const Label& label = *total.label;
    Effort of_kernels = effort;
    of_kernels.calls = effort.calls * total.pieces / std::max<uint64_t>(total.calls, 1);
    if (column == &WorkRow::all) of_kernels.calls = total.pieces;
    row_of(classes_, name_of(label.work_class)).*column += of_kernels;

    if (label.has_operator()) {
      const auto [row, is_new] = operators_.try_emplace(label.work);
      if (is_new) row->second = operator_row(label.operator_name, label.work->arguments);
      if (column == &WorkRow::all) row->second.kind = name_of(longest_class(total));
      row->second.*column += effort;
    }
    const trace::Site& site = *label.site;
    const std::string& line = site.user_line.empty() ? site.source : site.user_line;
    if (!line.empty()) row_of(lines_, line).*column += effort;
    if (site.module.empty()) return;
    WorkRow& module = row_of(modules_, site.module);
    module.kind = site.module_type;
    module.*column += effort;
    if (column == &WorkRow::all) credit_outer_modules(site, effort.ns);
  }

  void move_to(ModelRows& rows) {
    const auto take = [](auto& from, std::vector<WorkRow>& to) {
      for (auto& [key, row] : from) to.push_back(std::move(row));
    };
    take(classes_, rows.classes);
    take(operators_, rows.operators);
    take(modules_, rows.modules);
    take(lines_, rows.lines);
  }

 private:
  using ByName = std::map<std::string_view, WorkRow>;

  static WorkRow& row_of(ByName& rows, std::string_view name) {
    const auto [row, is_new] = rows.try_emplace(name);
    if (is_new) row->second.name = name;
    return row->second;
  }

  // The kernels of an operator without a model may be of several classes.
  WorkClass longest_class(const OperatorTotal& total) {
    std::map<WorkClass, uint64_t>& times = class_times_[total.label->work];
    times[total.label->work_class] += total.ns;
    return std::ranges::max_element(times, {}, [](const auto& each) { return each.second; })->first;
  }

  void credit_outer_modules(const trace::Site& site, uint64_t ns) {
    const std::string_view path = site.module;
    for (size_t dot = path.find('.'); dot != std::string_view::npos;
         dot = path.find('.', dot + 1)) {
      row_of(modules_, path.substr(0, dot)).inside_ns += ns;
    }
    // The paths of named_modules() leave out the model, whose own row goes by its type.
    if (site.model.empty() || path.starts_with(site.model)) return;
    WorkRow& model = row_of(modules_, site.model);
    model.kind = site.model;
    model.inside_ns += ns;
  }

  std::map<const OperatorWork*, std::map<WorkClass, uint64_t>> class_times_;
  ByName classes_;
  std::map<const OperatorWork*, WorkRow> operators_;
  ByName modules_;
  ByName lines_;
};

// Merging joins them with the rows of the same name. What a collective waits for is in no counter.
void add_kernel_usage(const WorkLog& log, std::vector<WorkRow>& rows) {
  std::map<model::StringId, Effort> kernels;
  for (const LabelTotal& total : log.totals) {
    const Label& label = log.labels[total.label];
    if (label.engine != Engine::kKernel || !is_set(label.kernel)) continue;
    Usage usage = log.labels.usage_of(total.label, total.ns);
    if (label.work_class == WorkClass::kCommunication) usage.communicating_ns = usage.ns;
    kernels[label.kernel] += {.calls = total.pieces, .ns = total.ns, .usage = usage};
  }
  for (const auto& [name, effort] : kernels) {
    rows.push_back({.name = std::string(log.labels.catalog()[name]), .all = effort});
  }
}

StepTimes time_steps(const Steps& steps, const BusySplit& split) {
  const uint64_t count = steps.steady_count;
  StepTimes times{
      .found_by = std::string(steps.found_by),
      .count = steps.later_count,
      .median_ns = steps.median_ns,
      .min_ns = steps.median_ns,
      .max_ns = steps.median_ns,
      .split = {split.compute_ns / count, split.communication_ns / count, split.copy_ns / count}};
  uint64_t steady_ns = 0;
  double squares = 0;
  for (const Step& step : steps.all) {
    if (step.role == Step::Role::kWarmUp) {
      ++times.warm_up_count;
      continue;
    }
    ++times.count;
    if (times.start == 0) times.start = step.time.start;
    if (step.is_steady()) {
      steady_ns += step.ns;
      squares += std::pow(static_cast<double>(step.ns) - static_cast<double>(steps.median_ns), 2);
    }
    if (step.role == Step::Role::kUntimed) continue;
    times.min_ns = std::min(times.min_ns, step.ns);
    times.max_ns = std::max(times.max_ns, step.ns);
  }
  times.deviation_ns = std::llround(std::sqrt(squares / static_cast<double>(count)));
  times.mean_ns = steady_ns / count;
  return times;
}

}  // namespace

WorkRow operator_row(std::string_view name, const trace::Arguments& arguments) {
  using Inputs = std::span<const trace::Argument>;
  const Inputs inputs = arguments.inputs;
  const auto write_shapes = [&](JsonWriter& json) {
    const auto write_shape = [&](const trace::Argument& each) { json.values(each.shape); };
    write_by_input(json, inputs, [&](Inputs same) {
      same.size() == 1 ? write_shape(same[0]) : json.array(same, write_shape);
    });
  };
  const auto write_types = [&](JsonWriter& json) {
    write_by_input(json, inputs, [&](Inputs same) { json.value(same[0].type.name); });
  };
  return {std::string(name), json_text(write_shapes), json_text(write_types)};
}

ModelRows model_rows(const WorkLog& log) {
  ModelRows rows{.is_on_cpu = log.is_on_cpu()};
  RowMaker maker;
  std::map<model::StringId, double> kernel_step_ns;
  for (const OperatorTotal& total : total_by_operator(log.labels, log.totals)) {
    maker.add(total, &WorkRow::all, total.effort());
  }
  for (const WorkLane& lane : log.lanes) {
    for (CollectiveRow& row : collectives_in(log.labels, lane.communication.all())) {
      rows.collectives.push_back(std::move(row));
    }
    if (!lane.steps) continue;
    StepTimes& times = rows.steps.emplace_back(time_steps(*lane.steps, lane.steady_split));
    times.slow = lane.slow_steps;
    for (const OperatorTotal& total : total_by_operator(log.labels, lane.steady_totals.all())) {
      const Effort effort = total.effort().divided_by(lane.steps->steady_count);
      maker.add(total, &WorkRow::step, effort);
      times.effort += effort;
    }
    for (const LabelTotal& total : lane.steady_totals.all()) {
      kernel_step_ns[log.labels[total.label].kernel] += 1.0 * total.ns / lane.steps->steady_count;
    }
  }
  for (const auto& [name, ns] : kernel_step_ns) {
    if (!is_set(name)) continue;
    rows.kernels.push_back({.name = std::string(log.labels.catalog()[name]),
                            .step = {.ns = static_cast<uint64_t>(ns)}});
  }
  maker.move_to(rows);
  if (rows.has_usage()) {
    add_kernel_usage(log, rows.kernels);
    rows.closer_look = choose_closer_look(log);
  }
  return rows;
}

}  // namespace waveprof::analysis
