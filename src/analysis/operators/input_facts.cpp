#include "analysis/operators/input_facts.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

using trace::Argument;
using Inputs = std::span<const Argument>;

constexpr double kUnknown = NAN;

bool is_tensor(const Argument& input) {
  return input.kind == Argument::Kind::kTensor;
}

double item_bytes_of(const Argument& tensor) {
  return tensor.type.bytes != 0 ? tensor.type.bytes : kUnknown;
}

// A tensor's sizes, or the numbers of a scalar or a list.
std::vector<double> numbers_of(const Argument& input) {
  if (is_tensor(input)) return {input.shape.begin(), input.shape.end()};
  std::vector<double> numbers;
  for (const std::string_view word : split(input.value, "[], ")) {
    const bool is_flag = word == "True" || word == "False";
    numbers.push_back(is_flag ? (word == "True" ? 1 : 0) : parse_real(word).value_or(kUnknown));
  }
  return numbers;
}

double number_at(const Argument& input, std::string_view fact) {
  const std::vector<double> numbers = numbers_of(input);
  const size_t index = fact.ends_with(']') ? fact[fact.size() - 2] - '0' : 0;
  if (numbers.empty()) return kUnknown;
  // One number stands for all dimensions, as in stride=2.
  if (numbers.size() == 1 && !is_tensor(input)) return numbers[0];
  if (index >= numbers.size()) return kUnknown;
  return numbers[fact.starts_with("last") ? numbers.size() - 1 - index : index];
}

double fact_of(Inputs inputs, std::string_view fact) {
  if (fact == "elements" || fact == "bytes" || fact == "most_elements") {
    double total = 0;
    for (const Argument& input : inputs) {
      if (!is_tensor(input)) continue;
      const double amount = elements_of(input) * (fact == "bytes" ? item_bytes_of(input) : 1);
      total = fact == "most_elements" ? std::max(total, amount) : total + amount;
    }
    return total;
  }
  if (inputs.empty()) return kUnknown;
  if (fact == "item") return item_bytes_of(inputs[0]);
  if (fact == "rank") return static_cast<double>(inputs[0].shape.size());
  if (fact == "value" || fact.starts_with("size[") || fact.starts_with("last[")) {
    return number_at(inputs[0], fact);
  }
  fail("an operator's model asks for the unknown fact '{}'", fact);
}

}  // namespace

double elements_of(const Argument& tensor) {
  double elements = 1;
  for (const int64_t size : tensor.shape) elements *= static_cast<double>(size);
  return elements >= 0 ? elements : kUnknown;
}

Inputs InputFacts::named(std::string_view name) const {
  const auto position = static_cast<uint32_t>(std::ranges::find(names_, name) - names_.begin());
  if (position == names_.size()) return {};
  return std::ranges::equal_range(inputs_, position, {}, &Argument::position);
}

double InputFacts::operator[](std::string_view text) const {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) fail("an operator's model uses the unknown name '{}'", text);
  const std::string_view name = text.substr(0, dot);
  const std::string_view fact = text.substr(dot + 1);
  if (name == "result") return of_result(fact);
  if (fact == "kept") return kept_by(named(name));
  return fact_of(name == "all" ? inputs_ : named(name), fact);
}

// As PyTorch broadcasts and promotes: reals go before integers, and a lone number counts last.
double InputFacts::of_result(std::string_view fact) const {
  std::vector<double> sizes;  // from the last
  std::tuple<bool, bool, uint32_t> type;
  for (const Argument& input : inputs_) {
    if (!is_tensor(input) || input.position >= names_.size()) continue;
    for (size_t i = 0; i < input.shape.size(); ++i) {
      if (i == sizes.size()) sizes.push_back(1);
      if (sizes[i] == 1) sizes[i] = static_cast<double>(input.shape[input.shape.size() - 1 - i]);
    }
    const bool is_real = input.type.name.find("float") != std::string::npos;
    type = std::max(type, {!input.shape.empty(), is_real, input.type.bytes});
  }
  double amount = fact == "bytes" ? std::get<2>(type) : 1;
  for (const double size : sizes) amount *= size;
  return amount;
}

// The elements that are left of the first input. With no dimensions named, all are reduced.
double InputFacts::kept_by(Inputs dimensions) const {
  if (dimensions.empty() || is_tensor(dimensions[0])) return 1;
  const std::vector<int64_t>& shape = inputs_[0].shape;
  const auto rank = static_cast<double>(shape.size());
  const std::vector<double> reduced = numbers_of(dimensions[0]);
  double kept = reduced.empty() ? 1 : elements_of(inputs_[0]);
  for (const double dimension : reduced) {
    if (!(dimension >= -rank && dimension < rank)) return 1;
    const int64_t size = shape[static_cast<size_t>(dimension < 0 ? dimension + rank : dimension)];
    kept /= static_cast<double>(std::max<int64_t>(size, 1));
  }
  return kept;
}

}  // namespace waveprof::analysis
