// Where PyTorch keeps an operator's inputs and a tensor's sizes.
//
// Its accessors for these are inline, and the offsets change between releases. Its stable C shim is
// no help: it prints errors for some tensors, and runs Python code for others. So the offsets are
// measured when PyTorch is loaded, on objects that it makes for us. Reading then calls nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace waveprof::agent {

struct RecordFunction;
struct TensorImpl;

// c10::IValue
struct TorchValue {
  static constexpr uint32_t kTensor = 1;
  static constexpr uint32_t kDouble = 3;
  static constexpr uint32_t kInteger = 5;

  uint64_t payload;
  uint32_t tag;

  // The tag of a bool moves as kinds of number are added. Those around it all hold pointers.
  bool is_bool() const { return tag > kInteger && tag <= kInteger + 7 && payload <= 1; }
  const TensorImpl* tensor() const { return reinterpret_cast<const TensorImpl*>(payload); }
};

struct TensorShape {
  std::span<const int64_t> sizes;
  const int64_t* strides;
  uint16_t type;  // c10::ScalarType
};

class TorchLayout {
 public:
  // `library` is libtorch_cpu. Nothing if it is not as expected.
  static std::optional<TorchLayout> measure(void* library);

  // These are valid only in an observer's start.
  std::span<const TorchValue> inputs_of(const RecordFunction& call) const;
  // -1 unless autograd records the call, or it is a node of autograd's.
  int64_t sequence_number_of(const RecordFunction& call) const;

  // Nothing for a tensor that is left out, such as a missing bias.
  std::optional<TensorShape> shape_of(const TensorImpl* tensor) const;
  // Of a list of tensors or of whole numbers; nothing for any other value.
  std::optional<std::span<const TorchValue>> elements_of(const TorchValue& value) const;

 private:
  bool measure_calls(void* library);
  bool measure_tensors(void* library);

  // In words.
  size_t inputs_ = 0;
  size_t sizes_ = 0;
  size_t list_elements_ = 0;
  size_t type_ = 0;

  const void* undefined_tensor_ = nullptr;
  bool (*is_integer_list_)(const TorchValue*) = nullptr;
  bool (*is_tensor_list_)(const TorchValue*) = nullptr;
};

}  // namespace waveprof::agent
