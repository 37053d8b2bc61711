// What an operator has to do for its inputs, by the models in metrics/operators/models.yaml.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/operators/work_class.h"
#include "trace/arguments.h"

namespace waveprof::analysis {

struct Demand {
  double flops = 0;
  double bytes = 0;
};

// [batch, m, k] times [batch, k, n].
struct MatrixProduct {
  double batch = 0;
  double m = 0;
  double n = 0;
  double k = 0;
};

struct OperatorWork {
  trace::Arguments arguments;
  std::optional<WorkClass> work_class;  // of an operator that has a model
  std::optional<Demand> demand;         // if the inputs say all that the model asks
  std::optional<MatrixProduct> product;
  trace::DataType type;  // that it computes in
};

bool has_model(std::string_view name);
// `details` is as in model::Span.
OperatorWork work_of_operator(std::string_view name, std::string_view details);

}  // namespace waveprof::analysis
