// What an operator or a collective was called with. Files and captures keep that as JSON in
// Span::details, under PyTorch's keys; this gives it types.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::trace {

struct DataType {
  std::string name;    // "bfloat16" or "int64"; as the input spells it if it is not known here
  uint32_t bytes = 0;  // of an element; 0 if it is not known
};

struct Argument {
  enum class Kind { kNone, kTensor, kScalar, kScalarList };

  uint32_t position = 0;  // the tensors of a list share theirs
  Kind kind = Kind::kNone;
  DataType type;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  // empty if the input does not say
  std::string value;             // of a scalar or a list of them, as text
};

struct Collective {
  std::string name;  // "allreduce"
  DataType type;
  std::optional<uint64_t> input_elements;
  std::optional<uint64_t> output_elements;
  std::optional<uint64_t> group_size;
  std::string group;
};

struct Arguments {
  std::vector<Argument> inputs;
  std::optional<Collective> collective;
};

// What is missing from `details`, or is not of the expected type, is left out.
Arguments parse_arguments(std::string_view details);

// Who called an operator. What is not known is empty.
struct Site {
  std::string module;  // its path in the model, which is empty for the model itself
  std::string module_type;
  std::string model;      // the type of the outermost module
  std::string source;     // "file:line", the innermost outside PyTorch
  std::string user_line;  // the innermost outside installed packages
  std::string tuner;      // the function that only tries a kernel out, if one does
};

// `json` is as in Span::site.
Site parse_site(std::string_view json);

}  // namespace waveprof::trace
