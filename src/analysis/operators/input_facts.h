#pragma once

#include <span>
#include <string>
#include <string_view>

#include "trace/arguments.h"

namespace waveprof::analysis {

double elements_of(const trace::Argument& tensor);

// What a model's formulas can ask of an operator's inputs, such as "weight.last[1]".
// docs/models.md lists the facts. One that is not known is NaN.
class InputFacts {
 public:
  InputFacts(std::span<const std::string> names, std::span<const trace::Argument> inputs)
      : names_(names), inputs_(inputs) {}

  double operator[](std::string_view fact) const;
  // Several for a list of tensors, and none if the operator has no such input.
  std::span<const trace::Argument> named(std::string_view name) const;

 private:
  double of_result(std::string_view fact) const;
  double kept_by(std::span<const trace::Argument> dimensions) const;

  std::span<const std::string> names_;
  std::span<const trace::Argument> inputs_;
};

}  // namespace waveprof::analysis
