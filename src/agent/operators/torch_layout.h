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

// c10::Device
struct TorchDevice {
  int8_t type;
  int8_t index;

  // Builds for ROCm call their GPUs CUDA's, too.
  bool is_gpu() const {
    constexpr int8_t kCuda = 1;
    constexpr int8_t kHip = 6;
    return (type == kCuda || type == kHip) && index >= 0;
  }
};

struct TensorShape {
  std::span<const int64_t> sizes;
  const int64_t* strides;
  uint16_t type;  // c10::ScalarType
};

// The block of memory that a tensor is a view of.
struct TensorStorage {
  uint64_t address;
  uint64_t bytes;
  TorchDevice device;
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
  // Nothing for a tensor without one, or where this version's is not as expected.
  std::optional<TensorStorage> storage_of(const TensorImpl* tensor) const;
  // Of a list of tensors or of whole numbers; nothing for any other value.
  std::optional<std::span<const TorchValue>> elements_of(const TorchValue& value) const;

 private:
  bool measure_calls(void* library);
  bool measure_tensors(void* library);
  bool has_storage(const int64_t* tensor, uint64_t bytes) const;

  // In words.
  size_t inputs_ = 0;
  size_t sizes_ = 0;
  size_t first_field_ = 0;  // of a tensor, a storage or a list
  size_t type_ = 0;
  bool knows_storage_ = false;

  const void* undefined_tensor_ = nullptr;
  bool (*is_integer_list_)(const TorchValue*) = nullptr;
  bool (*is_tensor_list_)(const TorchValue*) = nullptr;
};

}  // namespace waveprof::agent
