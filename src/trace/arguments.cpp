#include "trace/arguments.h"

#include <simdjson.h>

#include "base/text.h"

namespace waveprof::trace {
namespace {

using Json = simdjson::dom::element;

struct KnownType {
  std::string_view name;
  uint32_t bytes;
  std::string_view in_operators;    // C++'s name, in lower case and without "c10::"
  std::string_view in_collectives;  // PyTorch's own name, likewise
};

constexpr KnownType kKnownTypes[] = {
    {"float64", 8, "double", "double"},
    {"float32", 4, "float", "float"},
    {"float16", 2, "half", "half"},
    {"bfloat16", 2, "bfloat16", "bfloat16"},
    {"int64", 8, "long int", "long"},
    {"int32", 4, "int", "int"},
    {"int16", 2, "short int", "short"},
    {"int8", 1, "signed char", "char"},
    {"uint64", 8, "long unsigned int", "uint64"},
    {"uint32", 4, "unsigned int", "uint32"},
    {"uint16", 2, "short unsigned int", "uint16"},
    {"uint8", 1, "unsigned char", "byte"},
    {"bool", 1, "bool", "bool"},
    {"complex64", 8, "complex<float>", "complexfloat"},
    {"complex128", 16, "complex<double>", "complexdouble"},
};

DataType data_type(std::string_view spelling) {
  const std::string word = to_lower(replace_all(spelling, "c10::", ""));
  for (const KnownType& type : kKnownTypes) {
    if (word == type.in_operators || word == type.in_collectives) {
      return {std::string(type.name), type.bytes};
    }
  }
  // There are many of these, and all say what they are.
  if (word.starts_with("float8_")) return {word, 1};
  return {std::string(spelling)};
}

std::vector<Json> elements_of(Json list) {
  std::vector<Json> elements;
  simdjson::dom::array array;
  if (list.get(array) != simdjson::SUCCESS) return elements;
  for (const Json element : array) elements.push_back(element);
  return elements;
}

std::vector<int64_t> integers_in(Json list) {
  std::vector<int64_t> integers;
  for (const Json element : elements_of(list)) {
    if (int64_t integer = 0; element.get(integer) == simdjson::SUCCESS) integers.push_back(integer);
  }
  return integers;
}

// AMD's formats hold every argument as text, so a value may be JSON inside a string.
class Details {
 public:
  explicit Details(std::string_view text) : root_(parser_.parse(text.data(), text.size())) {}

  std::string text(std::string_view key) const {
    Json value;
    if (root_[key].get(value) != simdjson::SUCCESS) return "";
    return text_of(value);
  }

  static std::string text_of(Json value) {
    std::string_view text;
    return value.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(value);
  }

 private:
  simdjson::dom::parser parser_;
  simdjson::simdjson_result<Json> root_;
};

// A key that has an element for each of an operator's inputs.
class InputList {
 public:
  InputList(const Details& details, std::string_view key) {
    Json list;
    if (parser_.parse(details.text(key)).get(list) == simdjson::SUCCESS)
      elements_ = elements_of(list);
  }

  size_t size() const { return elements_.size(); }
  std::string text(size_t at) const { return at < size() ? Details::text_of(elements_[at]) : ""; }

  // One list of integers for a tensor, and one for each tensor of a list.
  std::vector<std::vector<int64_t>> tensors(size_t at) const {
    if (at >= size()) return {};
    const std::vector<Json> inner = elements_of(elements_[at]);
    if (inner.empty() || !inner[0].is_array()) return {integers_in(elements_[at])};
    std::vector<std::vector<int64_t>> lists;
    lists.reserve(inner.size());
    for (const Json tensor : inner) lists.push_back(integers_in(tensor));
    return lists;
  }

 private:
  simdjson::dom::parser parser_;
  std::vector<Json> elements_;
};

std::vector<Argument> inputs_in(const Details& details) {
  const InputList shapes(details, "Input Dims");
  const InputList types(details, "Input type");
  const InputList strides(details, "Input Strides");
  const InputList values(details, "Concrete Inputs");
  std::vector<Argument> inputs;
  for (uint32_t position = 0; position < shapes.size(); ++position) {
    const std::string type = types.text(position);
    const auto shape_of = shapes.tensors(position);
    // A tensor of no dimensions is told from other things by its type alone.
    const bool is_tensor =
        !shape_of[0].empty() || shape_of.size() > 1 || data_type(type).bytes != 0;
    if (!is_tensor) {
      Argument& input = inputs.emplace_back(Argument{.position = position});
      if (type == "Scalar") input.kind = Argument::Kind::kScalar;
      if (type == "ScalarList") input.kind = Argument::Kind::kScalarList;
      input.value = values.text(position);
      continue;
    }
    auto strides_of = strides.tensors(position);
    strides_of.resize(shape_of.size());
    for (size_t i = 0; i < shape_of.size(); ++i) {
      if (strides_of[i].size() != shape_of[i].size()) strides_of[i].clear();
      inputs.push_back({.position = position,
                        .kind = Argument::Kind::kTensor,
                        .type = data_type(type == "TensorList" ? "" : type),
                        .shape = shape_of[i],
                        .strides = strides_of[i]});
    }
  }
  return inputs;
}

}  // namespace

Arguments parse_arguments(std::string_view text) {
  const Details details(text);
  Arguments arguments{inputs_in(details)};
  if (const std::string name = details.text("Collective name"); !name.empty()) {
    arguments.collective = {.name = name,
                            .type = data_type(details.text("dtype")),
                            .input_elements = parse_unsigned(details.text("In msg nelems")),
                            .output_elements = parse_unsigned(details.text("Out msg nelems")),
                            .group_size = parse_unsigned(details.text("Group size")),
                            .group = details.text("Process Group Name")};
  }
  return arguments;
}

Site parse_site(std::string_view json) {
  const Details site(json);
  return {site.text("Module"), site.text("Module type"), site.text("Model"),
          site.text("Source"), site.text("User line"),   site.text("Tuner")};
}

}  // namespace waveprof::trace
