#include "agent/operators/inputs.h"

#include <string>

#include "agent/agent.h"
#include "agent/operators/hash_cache.h"

namespace waveprof::agent {
namespace {

constinit HashCache known_inputs;

// c10::ScalarType's values are stored in checkpoints, so they never change.
const char* name_of_type(uint16_t type) {
  constexpr std::pair<uint16_t, const char*> kNames[] = {{0, "unsigned char"},
                                                         {1, "signed char"},
                                                         {2, "short int"},
                                                         {3, "int"},
                                                         {4, "long int"},
                                                         {5, "c10::Half"},
                                                         {6, "float"},
                                                         {7, "double"},
                                                         {9, "c10::complex<float>"},
                                                         {10, "c10::complex<double>"},
                                                         {11, "bool"},
                                                         {15, "c10::BFloat16"},
                                                         {23, "c10::Float8_e5m2"},
                                                         {24, "c10::Float8_e4m3fn"},
                                                         {25, "c10::Float8_e5m2fnuz"},
                                                         {26, "c10::Float8_e4m3fnuz"},
                                                         {27, "short unsigned int"},
                                                         {28, "unsigned int"},
                                                         {29, "long unsigned int"},
                                                         {44, "c10::Float8_e8m0fnu"}};
  for (const auto& [number, name] : kNames) {
    if (number == type) return name;
  }
  return "unknown";
}

bool is_whole_number(const TorchValue& value) {
  return value.tag == TorchValue::kInteger || value.is_bool();
}

// Real numbers are left out: learning rates would make each step's inputs new ones.
void hash_value(const TorchLayout& torch, const TorchValue& value, Hasher& hasher) {
  hasher.add(value.tag);
  if (value.tag == TorchValue::kTensor) {
    const std::optional<TensorShape> shape = torch.shape_of(value.tensor());
    if (!shape) return;
    hasher.add(shape->sizes.size() << 16 | shape->type | uint64_t{1} << 32);
    for (size_t i = 0; i < shape->sizes.size(); ++i) {
      hasher.add(shape->sizes[i]);
      hasher.add(shape->strides[i]);
    }
  } else if (is_whole_number(value)) {
    hasher.add(value.payload);
  } else if (const auto elements = torch.elements_of(value)) {
    hasher.add(elements->size());
    for (const TorchValue& element : *elements) hash_value(torch, element, hasher);
  }
}

void add_to_list(std::string& list, std::string_view element) {
  if (!list.empty()) list += ',';
  list += element;
}

std::string list_of(std::span<const int64_t> numbers) {
  std::string list;
  for (const int64_t number : numbers) add_to_list(list, std::to_string(number));
  return "[" + list + "]";
}

struct Description {
  std::string sizes = "[]";
  std::string strides = "[]";
  std::string type;
  std::string value;
};

Description describe(const TorchLayout& torch, const TorchValue& input);

// The tensors of a list are taken to be of one type.
Description describe_list(const TorchLayout& torch, std::span<const TorchValue> elements) {
  Description all{"", ""};
  std::string values;
  for (const TorchValue& element : elements) {
    const Description one = describe(torch, element);
    add_to_list(all.sizes, one.sizes);
    add_to_list(all.strides, one.strides);
    add_to_list(values, one.value);
    if (all.type.empty()) all.type = one.type;
  }
  if (all.type.empty()) return {};
  if (all.type != "Scalar") return {"[" + all.sizes + "]", "[" + all.strides + "]", all.type};
  return {.type = "ScalarList", .value = is_whole_number(elements[0]) ? "[" + values + "]" : ""};
}

Description describe(const TorchLayout& torch, const TorchValue& input) {
  if (input.tag == TorchValue::kTensor) {
    const std::optional<TensorShape> shape = torch.shape_of(input.tensor());
    if (!shape) return {};
    return {list_of(shape->sizes), list_of({shape->strides, shape->sizes.size()}),
            name_of_type(shape->type)};
  }
  if (input.tag == TorchValue::kDouble) return {.type = "Scalar"};
  if (input.is_bool()) return {.type = "Scalar", .value = input.payload != 0 ? "True" : "False"};
  if (input.tag == TorchValue::kInteger) {
    return {.type = "Scalar", .value = std::to_string(static_cast<int64_t>(input.payload))};
  }
  const auto elements = torch.elements_of(input);
  return elements ? describe_list(torch, *elements) : Description{};
}

std::string json_of(const TorchLayout& torch, std::span<const TorchValue> inputs) {
  Description all{"", ""};
  for (const TorchValue& input : inputs) {
    const Description one = describe(torch, input);
    add_to_list(all.sizes, one.sizes);
    add_to_list(all.strides, one.strides);
    add_to_list(all.type, '"' + one.type + '"');
    add_to_list(all.value, '"' + one.value + '"');
  }
  return R"({"Input Dims":[)" + all.sizes + R"(],"Input type":[)" + all.type +
         R"(],"Input Strides":[)" + all.strides + R"(],"Concrete Inputs":[)" + all.value + "]}";
}

}  // namespace

model::StringId describe_inputs(const TorchLayout& torch, std::span<const TorchValue> inputs) {
  if (inputs.empty()) return {};
  Hasher hasher;
  for (const TorchValue& input : inputs) hash_value(torch, input, hasher);
  if (const uint64_t known = known_inputs.find(hasher.hash())) return model::StringId(known);
  const model::StringId json = intern(json_of(torch, inputs));
  known_inputs.keep(hasher.hash(), model::index_of(json));
  return json;
}

}  // namespace waveprof::agent
