#include "agent/operators/torch_layout.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "agent/operators/look_up.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::agent {
namespace {

// A tensor has room for the sizes and strides of this many dimensions, and keeps more elsewhere.
constexpr size_t kInlineDimensions = 5;
constexpr size_t kMostDimensions = 64;
constexpr int8_t kFloat = 6;
constexpr int8_t kBfloat16 = 15;

constinit std::atomic<uint32_t> list_tag = 0;  // learnt from the first list

struct IntegerArray {
  const int64_t* values;
  size_t count;
};

// c10::StorageImpl, from its first field on. A tensor's first field points to one.
struct StorageFields {
  uint64_t address;
  uint64_t owner[2];
  TorchDevice device;
  int64_t bytes;  // negative if it is a symbol of the compiler's
};

// at::TensorBase. A destructor makes it come back by address, as PyTorch's does.
struct OwnedTensor {
  const int64_t* words;
  ~OwnedTensor() {}  // NOLINT(modernize-use-equals-default): it must not be trivial
};

const uint64_t* words_of(const void* object) {
  return static_cast<const uint64_t*>(object);
}

}  // namespace

std::optional<TorchLayout> TorchLayout::measure(void* library) {
  TorchLayout layout;
  const bool is_known =
      look_up(library, "_ZN3c1019UndefinedTensorImpl10_singletonE", layout.undefined_tensor_) &&
      look_up(library, "_ZNK3c106IValue9isIntListEv", layout.is_integer_list_) &&
      look_up(library, "_ZNK3c106IValue12isTensorListEv", layout.is_tensor_list_) &&
      layout.measure_calls(library) && layout.measure_tensors(library);
  return is_known ? std::optional(layout) : std::nullopt;
}

// A new call has no inputs and the sequence number -1, which is right before them. The word that
// num_inputs() reads is found by changing it.
bool TorchLayout::measure_calls(void* library) {
  constexpr uint64_t kNoSequenceNumber = ~uint64_t{0};
  constexpr uint64_t kMark = uint64_t{1} << 40;  // leaves flags in a word's low bytes as they are
  void (*construct)(void*, uint8_t) = nullptr;
  void (*destroy)(void*) = nullptr;
  size_t (*count_inputs)(const void*) = nullptr;
  if (!look_up(library, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE", construct) ||
      !look_up(library, "_ZN2at14RecordFunctionD1Ev", destroy) ||
      !look_up(library, "_ZNK2at14RecordFunction10num_inputsEv", count_inputs)) {
    return false;
  }
  alignas(16) std::array<uint64_t, 512> call{};
  construct(call.data(), 0);
  for (size_t word = 1; word + 1 < call.size() && inputs_ == 0; ++word) {
    if (call[word - 1] != kNoSequenceNumber || call[word] != 0 || call[word + 1] != 0) continue;
    call[word + 1] = kMark;
    if (count_inputs(call.data()) == kMark) inputs_ = word;
    call[word + 1] = 0;
  }
  destroy(call.data());
  return inputs_ != 0;
}

// Two small tensors are made, and never freed. Their type is a few words after their sizes.
bool TorchLayout::measure_tensors(void* library) {
  constexpr size_t kSearchedWords = 12;
  constexpr int64_t kSizes[] = {2, 3, 5};
  constexpr int64_t kStrides[] = {1, 11, 2};
  OwnedTensor (*make)(IntegerArray, IntegerArray, int8_t, bool) = nullptr;
  if (!look_up(library, "_ZN2at6detail17empty_strided_cpuEN3c108ArrayRefIlEES3_NS1_10ScalarTypeEb",
               make)) {
    return false;
  }
  const int64_t* first = make({kSizes, 3}, {kStrides, 3}, kFloat, false).words;
  const int64_t* second = make({kSizes, 3}, {kStrides, 3}, kBfloat16, false).words;
  for (size_t word = 1; word < kSearchedWords && sizes_ == 0; ++word) {
    const int64_t* sizes = first + word + 1;
    if (first[word] == 3 && std::equal(kSizes, kSizes + 3, sizes) &&
        std::equal(kStrides, kStrides + 3, sizes + kInlineDimensions)) {
      sizes_ = word;
    }
  }
  if (sizes_ == 0) return false;
  const size_t after_sizes = sizes_ + 1 + 2 * kInlineDimensions;
  for (size_t word = after_sizes; word < after_sizes + 4 && type_ == 0; ++word) {
    if (uint16_t(first[word]) == kFloat && uint16_t(second[word]) == kBfloat16) type_ = word;
  }
  // Lists and tensors begin alike: with a virtual table and two counts, in one word or in two.
  first_field_ = first[1] == 1 && first[2] == 1 ? 3 : 2;
  constexpr uint64_t kElements = 32;  // that those sizes and strides span
  knows_storage_ = has_storage(first, 4 * kElements) && has_storage(second, 2 * kElements);
  return type_ != 0;
}

bool TorchLayout::has_storage(const int64_t* tensor, uint64_t bytes) const {
  binary::OwnMemory memory;
  const auto storage =
      memory.at<StorageFields>(tensor[first_field_] + first_field_ * sizeof(uint64_t));
  return storage.address != 0 && std::cmp_equal(storage.bytes, bytes) && storage.device.type == 0 &&
         storage.device.index == -1;
}

std::optional<TensorStorage> TorchLayout::storage_of(const TensorImpl* tensor) const {
  if (!knows_storage_ || tensor == nullptr || tensor == undefined_tensor_) return std::nullopt;
  const auto* words = reinterpret_cast<const uint64_t*>(words_of(tensor)[first_field_]);
  if (words == nullptr) return std::nullopt;
  const auto& storage = *reinterpret_cast<const StorageFields*>(words + first_field_);
  if (storage.address == 0 || storage.bytes <= 0) return std::nullopt;
  return TensorStorage{storage.address, static_cast<uint64_t>(storage.bytes), storage.device};
}

std::span<const TorchValue> TorchLayout::inputs_of(const RecordFunction& call) const {
  const uint64_t* inputs = words_of(&call) + inputs_;
  return {reinterpret_cast<const TorchValue*>(inputs[0]), inputs[1]};
}

int64_t TorchLayout::sequence_number_of(const RecordFunction& call) const {
  return static_cast<int64_t>(words_of(&call)[inputs_ - 1]);
}

std::optional<TensorShape> TorchLayout::shape_of(const TensorImpl* tensor) const {
  if (tensor == nullptr || tensor == undefined_tensor_) return std::nullopt;
  const uint64_t* words = words_of(tensor);
  const size_t dimensions = words[sizes_];
  if (dimensions > kMostDimensions) return std::nullopt;
  const bool is_inline = dimensions <= kInlineDimensions;
  const auto* sizes = is_inline ? reinterpret_cast<const int64_t*>(&words[sizes_ + 1])
                                : reinterpret_cast<const int64_t*>(words[sizes_ + 1]);
  return TensorShape{{sizes, dimensions},
                     sizes + (is_inline ? kInlineDimensions : dimensions),
                     static_cast<uint16_t>(words[type_])};
}

std::optional<std::span<const TorchValue>> TorchLayout::elements_of(const TorchValue& value) const {
  if (value.tag <= TorchValue::kInteger) return std::nullopt;
  if (list_tag.load(std::memory_order_relaxed) == 0) {
    if (!is_integer_list_(&value) && !is_tensor_list_(&value)) return std::nullopt;
    list_tag = value.tag;
  }
  if (value.tag != list_tag.load(std::memory_order_relaxed)) return std::nullopt;
  const auto* const* ends = reinterpret_cast<const TorchValue* const*>(value.payload);
  return std::span(ends[first_field_], ends[first_field_ + 1]);
}

}  // namespace waveprof::agent
